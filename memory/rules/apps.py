"""Configures the rules app, and connects its signal receivers."""

from django.apps import AppConfig


class RulesConfig(AppConfig):
    name = "memory.rules"

    def ready(self) -> None:
        from memory import kinds
        from memory.rules import receivers  # noqa: F401
        from memory.rules.kinds import RuleKind

        kinds.register("rule", RuleKind())
