from django.apps import AppConfig


class EmbeddingsConfig(AppConfig):
    name = "memory.embeddings"
