"""Configures the app that keeps snapshots of a project's code."""

from django.apps import AppConfig


class SnapshotsConfig(AppConfig):
    name = "snapshots"

    def ready(self) -> None:
        from snapshots import receivers  # noqa: F401
