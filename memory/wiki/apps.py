"""Registers the page kind, and connects the wiki's receivers."""

from django.apps import AppConfig


class WikiConfig(AppConfig):
    name = "memory.wiki"

    def ready(self) -> None:
        from memory import kinds
        from memory.wiki import receivers  # noqa: F401
        from memory.wiki.kinds import PageKind

        kinds.register("page", PageKind())
