"""Configures the sync app."""

from django.apps import AppConfig


class SyncConfig(AppConfig):
    name = "memory.sync"

    def ready(self) -> None:
        from memory.sync import receivers  # noqa: F401
