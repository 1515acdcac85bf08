"""Ties entries to code as they are saved, and marks those whose code has changed since.

Every hook loads this module, so each receiver imports the services that it needs.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from django.dispatch import receiver

from memory import signals
from memory.kinds import EntryWrite
from memory.models import Entry
from memory.projects.places import Place


@receiver(signals.entries_saving)
def tie_to_code(writes: Sequence[EntryWrite], stack: ExitStack, **kwargs: Any) -> None:
    from snapshots.staleness import recorder

    stack.enter_context(recorder.while_saving(writes))


@receiver(signals.entries_showing)
def mark_stale(entries: Sequence[Entry], place: Place | None, hurried: bool, **kwargs: Any) -> None:
    from snapshots.staleness import marks

    marks.look(entries, place, hurried=hurried)


@receiver(signals.review_opening)
def save_marks(**kwargs: Any) -> None:
    from snapshots.staleness import schedule

    schedule.catch_up()
