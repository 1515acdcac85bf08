"""Extends the `policy` command's JSON with each rule's rating."""

from typing import Any

from memory.models import Entry
from memory.playbook import serializers
from memory.rules.management.commands import policy


class Command(policy.Command):
    def data(self, entry: Entry) -> dict[str, Any]:
        return {**super().data(entry), **serializers.rating_of(entry)}
