"""Extends the `policy` command's JSON with each rule's rating."""

from typing import Any

from memory.models import Entry
from memory.playbook import ratings
from memory.rules.management.commands import policy


class Command(policy.Command):
    def data(self, entry: Entry) -> dict[str, Any]:
        return super().data(entry) | ratings.as_json(entry)
