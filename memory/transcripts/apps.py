from django.apps import AppConfig


class TranscriptsConfig(AppConfig):
    name = "memory.transcripts"
    verbose_name = "Past sessions"
