"""Configures the snapshots app."""

from django.apps import AppConfig


class SnapshotsConfig(AppConfig):
    name = "snapshots"

    def ready(self) -> None:
        from snapshots import receivers  # noqa: F401
