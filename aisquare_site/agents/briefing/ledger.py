"""What a session has been sent since its context began, so that nothing is sent twice."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

from django.db.models import QuerySet

from bus.context import BusContext
from memory.models import Injection
from memory.models.prepared import Prepared, Slot
from memory.store.changes import store_key

START = "session-start"


@dataclass
class Ledger:
    # Of entries, events, tasks and transcripts.
    ids: set[str] = field(default_factory=set)
    # Of past work: its episodes, the digests of its turns, and the files that brought it up.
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
            self.turns.update(item.get("turns", ()))
            self.episodes.update(filter(None, [item.get("episode")]))
            self.files.update(filter(None, [item.get("file")]))
        if injection.trigger == START:
            self.briefing = injection.size
        else:
            self.others[injection.pk] = injection.created_at, injection.size
        self.last_injection = injection.pk

    def bytes_since(self, moment: datetime) -> int:
        return sum(size for at, size in list(self.others.values()) if at >= moment)


def of(ctx: BusContext) -> Ledger:
    """Injections are only ever added, so a long session's are read once each."""
    if ctx.session is None:
        return Ledger()
    session_id, since = ctx.session.pk, ctx.session.context_since
    ledger = _so_far(store_key(), session_id, since)
    for injection in _injections(session_id=session_id, since=since, after=ledger.last_injection):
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
    return newer.only("items", "trigger", "size", "created_at").order_by("pk")
