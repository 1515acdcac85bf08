"""Registers the kind `history`, and connects the app's receivers."""

from django.apps import AppConfig


class HistoriesConfig(AppConfig):
    name = "memory.histories"

    def ready(self) -> None:
        from memory import kinds
        from memory.histories import receivers  # noqa: F401
        from memory.histories.kinds import HistoryKind

        kinds.register("history", HistoryKind())
