"""Tracks what a session has been sent since its context began, so that nothing is sent twice."""

from copy import copy
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache

from django.db import connection
from django.db.models import QuerySet

from bus.context import BusContext
from bus.models import Session
from memory.models import Injection
from memory.models.prepared import Prepared, Slot
from memory.models.traffic import LOOKUP
from memory.store.changes import store_key

START, SUBAGENT_START = "session-start", "subagent-start"
LONG_AGO = datetime.fromtimestamp(0, UTC)


@dataclass
class Ledger:
    """A summary of a session's `Injection` rows."""

    # The ids of the entries, events, tasks and transcripts that were sent.
    ids: set[str] = field(default_factory=set)
    # The ids of the entries alone, except those in a subagent's briefing.
    entries: set[str] = field(default_factory=set)
    # (trigger, id) for each item that was sent, or that was counted in a "left out" line.
    announced: set[tuple[str, str]] = field(default_factory=set)
    # For past work: its episodes, the digests of its turns, and the files that brought it up.
    episodes: set[int] = field(default_factory=set)
    turns: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)
    # The size of its briefing, or None if it has had none since a compaction.
    briefing: int | None = None
    # When each other text was sent, and its size.
    others: dict[int, tuple[datetime, int]] = field(default_factory=dict)
    last_injection: int = 0

    def add(self, injection: Injection) -> None:
        for item in injection.items:
            self.ids.add(item["id"])
            self.announced.add((injection.trigger, item["id"]))
            self.turns.update(item.get("turns", ()))
            self.episodes.update(filter(None, [item.get("episode")]))
            self.files.update(filter(None, [item.get("file")]))
        for part in injection.left_out:
            self.announced.update((injection.trigger, uid) for uid in part.get("ids", ()))
        if injection.trigger != SUBAGENT_START:
            self.entries.update(item["id"] for item in injection.entry_items)
        if injection.trigger == START:
            self.briefing = injection.size
        else:
            self.others[injection.pk] = injection.created_at, injection.size
        self.last_injection = injection.pk

    def bytes_since(self, moment: datetime) -> int:
        """Return how much was sent from `moment` on, not counting the briefing."""
        return sum(size for at, size in list(self.others.values()) if at >= moment)


def of(ctx: BusContext) -> Ledger:
    """Return the ledger of the caller's session, also if that is not registered on the bus."""
    if ctx.session:
        return of_session(ctx.session)
    return _updated(ctx.actor.session_id, LONG_AGO) if ctx.actor.session_id else Ledger()


def of_session(session: Session) -> Ledger:
    return _updated(session.pk, session.context_since)


def _updated(session_id: str, since: datetime) -> Ledger:
    """Add the newer injections to the cached ledger. They never change, so each is read once."""
    ledger = _so_far(store_key(), session_id, since)
    newer = _injections(session_id=session_id, since=since, after=ledger.last_injection)
    if newer and connection.in_atomic_block:
        # These rows may yet be rolled back, so keep them out of the cache.
        ledger = Ledger(**{name: copy(value) for name, value in vars(ledger).items()})
    for injection in newer:
        ledger.add(injection)
    return ledger


@lru_cache(maxsize=64)
def _so_far(store: object, session_id: str, since: datetime) -> Ledger:
    return Ledger()


@Prepared
def _injections() -> QuerySet[Injection]:
    newer = Injection.objects.filter(
        session_id=Slot("session_id"), created_at__gte=Slot("since"), pk__gt=Slot("after")
    )
    newer = newer.exclude(trigger=LOOKUP)
    return newer.only("items", "left_out", "trigger", "size", "created_at").order_by("pk")
