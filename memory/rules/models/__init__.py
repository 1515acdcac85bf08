"""A rule's settings, and conflicts between entries."""

from memory.rules.models.conflicts import Conflict
from memory.rules.models.rules import Rule

__all__ = ["Conflict", "Rule"]
