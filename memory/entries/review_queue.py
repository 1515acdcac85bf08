"""Defines the review queue: what agents and remote callers saved, and entries that are stale."""

from django.db.models import Q

from memory.models import Entry, Status
from memory.models.entries import CURRENT

WAITING = Q(needs_review=True, status=Status.ACTIVE) | Q(status=Status.PROPOSED)
STALE = Q(stale_reason__gt="", status__in=CURRENT)


def is_waiting(entry: Entry) -> bool:
    return entry.status == Status.PROPOSED or (entry.needs_review and entry.status == Status.ACTIVE)


def count() -> int:
    return Entry.objects.filter(WAITING | STALE).count()
