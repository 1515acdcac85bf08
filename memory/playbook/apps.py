"""Configures the playbook app, and connects its signal receivers."""

from django.apps import AppConfig


class PlaybookConfig(AppConfig):
    name = "memory.playbook"

    def ready(self) -> None:
        from memory.playbook import receivers  # noqa: F401
