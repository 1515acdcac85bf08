"""Configures the transcripts app, and connects its signal receivers."""

from django.apps import AppConfig


class TranscriptsConfig(AppConfig):
    name = "memory.transcripts"
    verbose_name = "Past sessions"

    def ready(self) -> None:
        from memory.transcripts import receivers  # noqa: F401
