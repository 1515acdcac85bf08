from django.apps import AppConfig


class PlaybookConfig(AppConfig):
    name = "memory.playbook"

    def ready(self) -> None:
        from memory.playbook import receivers  # noqa: F401
