"""Archiving for age. What has aged is still found by search, but no session is sent it."""

import re
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from django.utils import timezone

from memory.accounts.actors import JOB
from memory.core import config
from memory.entries import saving
from memory.models import Entry, Kind, Project, ServerLink, Status
from memory.store.transactions import writing

DATED_LIFE, PLAIN_LIFE = timedelta(days=30), timedelta(days=90)
CHARS_READ = 500
BATCH = 100

_POLICY = re.compile(
    r"\b(?:always|never|from now on|going forward|whenever|by default|policy|convention"
    r"|we (?:don['’]t|do not)|(?:mon|tues|wednes|thurs|fri|satur|sun)days)\b",
    re.IGNORECASE,
)
_DATED = re.compile(
    r"\b(?:today|tonight|tomorrow|for now|temporar(?:y|ily)|one[- ](?:off|time)"
    r"|(?:this|next) (?:time|week|month|sprint|release|run|task|pr)|sprint \d+|for the demo"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|\d{4}-\d\d-\d\d"
    r"|january|february|march|april|june|july|august|september|october|november|december)\b",
    re.IGNORECASE,
)
_DESIGN = re.compile(
    r"\b(?:uses?|using|must|should|every|all|prefer|adopt(?:ed)?|chose|instead of|rather than"
    r"|switch(?:ed)? to|is|are|lives?|stays?|don['’]t|do not|standard|architecture)\b",
    re.IGNORECASE,
)


def life_of(words: str) -> timedelta | None:
    """How long a decision so worded is sent to sessions. None for one that is meant to last."""
    words = words[:CHARS_READ]
    if _POLICY.search(words):
        return None
    if _DATED.search(words):
        return DATED_LIFE
    return None if _DESIGN.search(words) else PLAIN_LIFE


def put_away(*entries: Entry) -> None:
    """Readers are shown `updated_at`, so it stays the time at which the words were said."""
    for entry in entries:
        entry.status, entry.aged = Status.ARCHIVED, True
    if entries:
        saving.update_together(JOB, entries, "aged")


def due() -> Iterator[tuple[str, tuple[()]]]:
    if next(_outlived(), None):
        yield f"{__name__}.archive_decisions", ()


def archive_decisions() -> int:
    """One batch, so that the write lock is short. The job is due again while more are left."""
    found = {entry.pk: entry.revision for entry in islice(_outlived(), BATCH)}
    with writing():
        unchanged = [e for e in Entry.objects.filter(pk__in=found) if e.revision == found[e.pk]]
        put_away(*unchanged)
    return len(unchanged)


def _outlived() -> Iterator[Entry]:
    """A decision in the user pool is a preference, and one from a file follows that file."""
    if not config.get("decisions.ageing"):
        return
    # Their server ages them, by one clock for all.
    now, online = timezone.now(), ServerLink.objects.values("pk")
    old = Entry.objects.active().filter(
        scope__in=Project.objects.exclude(pk__in=online).values("pk"),
        kind=Kind.DECISION,
        updated_at__lt=now - DATED_LIFE,
        pinned=False,
        origin="",
    )
    for entry in old.only("title", "text", "why", "updated_at", "revision"):
        if (life := life_of(entry.words)) and now - entry.updated_at > life:
            yield entry
