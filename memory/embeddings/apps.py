"""Configures the embeddings app."""

from django.apps import AppConfig


class EmbeddingsConfig(AppConfig):
    name = "memory.embeddings"

    def ready(self) -> None:
        from memory.embeddings import receivers  # noqa: F401
