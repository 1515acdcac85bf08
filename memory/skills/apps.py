"""Registers the skill kind, and connects the receivers of skills."""

from django.apps import AppConfig


class SkillsConfig(AppConfig):
    name = "memory.skills"

    def ready(self) -> None:
        from memory import kinds
        from memory.skills import receivers  # noqa: F401
        from memory.skills.kinds import SkillKind

        kinds.register("skill", SkillKind())
