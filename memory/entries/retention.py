"""Erases old prompts, transcripts and automatic activity, if the settings ask for it."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from memory import signals
from memory.access.actors import Actor
from memory.background import wake_worker
from memory.core import config
from memory.entries import purges
from memory.models import Entry, Prompt, Revision
from memory.models.entries import AUTOMATIC

PROMPTS, ACTIVITY = "retention.prompts_days", "retention.activity_days"
# Erasing rewrites the whole store, so what has expired is left to gather this long.
GRACE = timedelta(hours=12)
BATCH = 500


def is_due() -> bool:
    """Return whether anything has been expired for longer than `GRACE`."""
    return any(rows.exists() for rows in _expired(GRACE))


def wake_if_due() -> None:
    """Wake the worker if anything has expired. This makes no query while no retention is set."""
    if is_due():
        wake_worker()


def erase_expired() -> int:
    """Erase all that has expired, and return how many rows that was."""
    erased = 0
    for rows in _expired():
        while count := purges.erase_all(rows[:BATCH]):
            erased += count
    if erased:
        purges.scrub()
    return erased


def _expired(grace: timedelta = timedelta()) -> Iterator[QuerySet[Any]]:
    now = timezone.now() - grace
    if days := config.get(PROMPTS):
        before = now - timedelta(days)
        yield Prompt.objects.filter(created_at__lt=before)
        yield from signals.ask(signals.old_sessions_requested, before=before)
    if days := config.get(ACTIVITY):
        # A person who worked on an entry means to keep it.
        by_person = Revision.objects.filter(entry=OuterRef("pk"), author=Actor().name)
        tended = Exists(by_person.exclude(action__in=["created", "removed", "archived"]))
        yield Entry.objects.filter(AUTOMATIC, ~tended, created_at__lt=now - timedelta(days))
