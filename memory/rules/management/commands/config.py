"""Keeps agents from using the `config` command to turn off the enforcement of rules."""

from memory.access import actors
from memory.management.commands import config
from memory.rules import enforcement


class Command(config.Command):
    def save(self, key: str, typed: str) -> None:
        if key == enforcement.SETTING or (key == "profile" and enforcement.is_enforced()):
            actors.from_environment().require_person(enforcement.OPERATION)
        super().save(key, typed)
