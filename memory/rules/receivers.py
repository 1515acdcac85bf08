"""Finds conflicts as entries are saved, and reports them to the code that shows entries.

Every hook loads this module, so each receiver imports the services that it needs.
"""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q
from django.dispatch import receiver

from memory import signals
from memory.access.actors import Actor
from memory.kinds import EntryWrite
from memory.models import Entry
from memory.rules.models.conflicts import Conflict, open_conflicts, overridden_in


@receiver(signals.entries_saved)
def find_conflicts(writes: Sequence[EntryWrite], **kwargs: Any) -> None:
    from memory.rules import conflicts

    conflicts.check(writes)


@receiver(signals.entry_repeated)
def reaffirm(entry: Entry, **kwargs: Any) -> None:
    from memory.rules import conflicts

    conflicts.reaffirm(entry)


@receiver(signals.conflicts_requested)
def list_conflicts(entry: Entry, **kwargs: Any) -> list[Conflict]:
    return open_conflicts(entry)


@receiver(signals.conflict_marks_requested)
def conflict_marks(entry: Entry, label: str, **kwargs: Any) -> list[str]:
    from memory.rules import precedence

    return precedence.marks(entry, label)


@receiver(signals.hidden_entries_requested)
def overridden_entries(project_id: str, **kwargs: Any) -> list[Q]:
    return [overridden_in(project_id)]


@receiver(signals.undo_requested)
def allow_undo(actor: Actor, entry: Entry, **kwargs: Any) -> list[bool]:
    from memory.rules import prompt_rules

    return [prompt_rules.may_undo(actor, entry)]
