"""Erases the stored texts of what sessions were sent, when they are old or their source goes.

A message cuts and requotes its sources, so no search for their words is sure to find it. It is
therefore found by the ids of its sources, and loses its whole text. Its sizes and reasons stay.
"""

import re
from collections.abc import Callable, Collection
from datetime import timedelta
from functools import lru_cache

from django.db.models import QuerySet
from django.utils import timezone

from memory.access import viewers
from memory.core import ids
from memory.core.iterables import batches
from memory.models import Injection

KEPT_FOR = timedelta(days=30)
PARTS_CACHED = 100_000

_NAMED = re.compile(r"\[(\w+)\]")
# A line that is indented continues the one before it.
_PART_END = re.compile(r"\n(?=\S)")


def erase_old() -> None:
    _kept().filter(created_at__lt=timezone.now() - KEPT_FOR).update(text="")


def erase_sent_to(sessions: Collection[str]) -> None:
    _kept().filter(session_id__in=sessions).update(text="")


def erase_quoting(*, entries: Collection[str] = (), sessions: Collection[str] = ()) -> None:
    """Erase the texts that quote any of the entries, sessions or commits with these ids."""
    if not (wanted := {*entries, *map(ids.short, entries), *sessions}):
        return
    found = []
    for key, said, items in _kept().values_list("pk", "text", "items").iterator():
        sources = [one for item in items for one in (item["id"], *item.get("sessions", ()))]
        if not wanted.isdisjoint([*sources, *_NAMED.findall(said)]):
            found.append(key)
    erase(found)


def holding(is_held: Callable[[str], bool]) -> list[int]:
    """Return the keys of the texts with a part, such as an entry or a note, that `is_held`."""
    # Messages repeat each other's parts, and judging each anew would hold the write lock for long.
    is_held = lru_cache(PARTS_CACHED)(is_held)
    texts = _kept().values_list("pk", "text").iterator()
    return [key for key, said in texts if any(map(is_held, _PART_END.split(said)))]


def erase(keys: list[int]) -> None:
    for batch in batches(keys):
        _kept().filter(pk__in=batch).update(text="")


def _kept() -> QuerySet[Injection]:
    # A guest's purge must reach what the host was sent.
    with viewers.every_row():
        return Injection.objects.exclude(text="")
