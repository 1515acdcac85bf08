"""The JSON of rules, and of conflicts between entries."""

from typing import Any

from memory import serializers
from memory.core import text
from memory.models import Entry
from memory.rules import models


def rule_of(entry: Entry) -> dict[str, Any]:
    return {**serializers.entry(entry), **models.Rule.of(entry).attributes()}


def conflict(row: models.Conflict) -> dict[str, Any]:
    return {
        "id": row.new.uid,
        "kind": row.kind,
        "old": serializers.entry(row.old),
        "new": serializers.entry(row.new),
        "leads": row.leader.uid,
        "created_at": text.timestamp(row.created_at),
    }
