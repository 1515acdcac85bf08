"""Measures what the viewer's sessions in a project were sent, looked up and found helpful."""

import heapq
import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

from django.db.models import Case, Count, Q, QuerySet, Sum, When
from django.utils import timezone

from aisquare_site.agents.briefing import ledger
from aisquare_site.dashboard import timeline
from bus.models import Session
from memory.access import viewers
from memory.entries import selectors
from memory.models import Entry, Injection
from memory.models.entries import scope_of
from memory.models.traffic import LOOKUP
from memory.playbook.models import Evidence, EvidenceVerdict
from memory.projects.scope import Scope
from memory.store.changes import store_key

DAYS = 30
SHOWN = 10
BRIEFINGS = (ledger.START, ledger.SUBAGENT_START, "inject", "mcp")


@dataclass(frozen=True)
class DayTotal:
    """The bytes that were sent on one day."""

    day: date
    briefings: int = 0
    later: int = 0
    messages: int = 0

    @property
    def size(self) -> int:
        return self.briefings + self.later


@dataclass(frozen=True)
class EntryCount:
    """An entry, how often something happened to it, and for what was sent, in how many bytes."""

    entry: Entry
    times: int
    size: int = 0

    def as_json(self) -> dict[str, Any]:
        counted = {"id": self.entry.uid, "text": self.entry.words, "times": self.times}
        return counted | ({"bytes": self.size} if self.size else {})


@dataclass
class EntryTally:
    """Sums up injections by entry."""

    times: Counter[str] = field(default_factory=Counter)
    sizes: Counter[str] = field(default_factory=Counter)
    looked_up: Counter[str] = field(default_factory=Counter)
    lookups: int = 0
    rows: int = 0
    last_key: int = 0

    def add(self, injections: QuerySet[Injection]) -> None:
        """Count those of the injections that are newer than any counted so far."""
        newer = injections.filter(pk__gt=self.last_key).order_by("pk")
        for key, trigger, items in newer.values_list("pk", "trigger", "items").iterator():
            self.rows, self.last_key = self.rows + 1, key
            if trigger == LOOKUP:
                self.lookups += 1
                self.looked_up.update(item["id"] for item in items)
                continue
            for item in items:
                if (uid := item["id"]).startswith(Entry.ID_TYPE):
                    self.times[uid] += 1
                    self.sizes[uid] += item["bytes"]


@dataclass(frozen=True)
class UsageReport:
    days: list[DayTotal]
    most_sent: list[EntryCount]
    # Primary keys, oldest first. Each is an active entry that was saved on purpose.
    never_sent: list[int]
    lookups: int
    looked_up: list[EntryCount]
    helpful: list[EntryCount]
    harmful: list[EntryCount]

    def as_json(self) -> dict[str, Any]:
        lists = ("most_sent", "looked_up", "helpful", "harmful")
        unsent = [{"id": e.uid, "text": e.words} for e in entries_at(self.never_sent[:SHOWN])]
        return {
            "days": [asdict(one) | {"day": one.day.isoformat()} for one in self.days],
            "never_sent": {"count": len(self.never_sent), "oldest": unsent},
            "lookups": self.lookups,
            **{name: [one.as_json() for one in getattr(self, name)] for name in lists},
        }


def injections(here: Scope) -> QuerySet[Injection]:
    """Return what the viewer's sessions were sent, without what members' MCP clients were."""
    if not timeline.sees_hooks():
        return Injection.objects.none()
    with viewers.every_row():
        others = Session.objects.exclude(owner=here.actor.user_id).values("pk")
    # See `actors.own_session` for the tilde.
    is_anothers = Q(session_id__in=others) | Q(session_id__contains="~")
    return Injection.objects.filter(project=here.place.project.pk).exclude(is_anothers)


def by_day(here: Scope) -> list[DayTotal]:
    """Return a total for each of the last `DAYS` days in the current time zone, oldest first."""
    today, zone = timezone.localdate(), timezone.get_current_timezone()
    days = [today - timedelta(back) for back in reversed(range(DAYS))]
    starts = [datetime.combine(day, time(), zone) for day in days]
    recent = injections(here).filter(created_at__gte=starts[0])
    # On SQLite, TruncDate calls Python for each row.
    place = Case(*(When(created_at__gte=starts[n], then=n) for n in reversed(range(DAYS))))
    is_briefing = Q(trigger__in=BRIEFINGS)
    totals = (
        recent.exclude(trigger=LOOKUP)
        .values(day=place)
        .annotate(
            briefings=Sum("size", filter=is_briefing, default=0),
            later=Sum("size", filter=~is_briefing, default=0),
            messages=Count("pk"),
        )
    )
    known = {row["day"]: (row["briefings"], row["later"], row["messages"]) for row in totals}
    return [DayTotal(day, *known.get(n, ())) for n, day in enumerate(days)]


def report(here: Scope) -> UsageReport:
    filters = selectors.EntryFilters()
    active = selectors.matching(here.actor, here.place.project, filters)
    listed = selectors.listed(active, filters) if timeline.sees_hooks() else active.none()
    with _counting:
        tally = _tally(here)
        unsent = [pk for pk, uid in listed.values_list("pk", "uid") if uid not in tally.times]
        most_sent = counted(tally.sizes, tally.times, tally.sizes)
        lookups, looked_up = tally.lookups, counted(tally.looked_up, tally.looked_up)
    evidence = Evidence.objects.filter(entry__scope__in=scopes_of(here))
    return UsageReport(
        by_day(here), most_sent, sorted(unsent), lookups, looked_up, *marks(evidence)
    )


def scopes_of(here: Scope) -> list[str]:
    return [here.place.project.pk, scope_of(here.actor.user_id, None)]


def marks(evidence: QuerySet[Evidence]) -> tuple[list[EntryCount], list[EntryCount]]:
    """Return the rules that were most often marked as helpful, and as harmful."""

    def marked(verdict: str) -> list[EntryCount]:
        rows = evidence.filter(verdict=verdict).values_list("entry__uid").annotate(Count("pk"))
        times = Counter(dict(rows))
        return counted(times, times)

    return marked(EvidenceVerdict.HELPFUL), marked(EvidenceVerdict.HARMFUL)


def counted(
    order: Counter[str], times: Counter[str], sizes: Counter[str] | None = None
) -> list[EntryCount]:
    """Return the first entries by `order`, leaving out any that are purged or hidden."""
    first = heapq.nlargest(10 * SHOWN, order, key=order.__getitem__)
    entries = Entry.objects.in_bulk(first, field_name="uid")
    kept = [uid for uid in first if uid in entries][:SHOWN]
    return [EntryCount(entries[uid], times[uid], sizes[uid] if sizes else 0) for uid in kept]


def entries_at(keys: Iterable[int]) -> list[Entry]:
    return list(Entry.objects.filter(pk__in=list(keys)).order_by("pk"))


# Threads of a server share the tallies.
_counting = threading.Lock()


def _tally(here: Scope) -> EntryTally:
    """Add the newer injections to the cached tally. They never change, so each is read once."""
    key, sent = (store_key(), here.place.project.pk, viewers.narrowing()), injections(here)
    tally = _so_far(*key)
    if tally.rows and sent.filter(pk__lte=tally.last_key).count() != tally.rows:
        # Some have come from another project, or gone to one.
        _so_far.cache_clear()
        tally = _so_far(*key)
    tally.add(sent)
    return tally


@lru_cache(maxsize=16)
def _so_far(store: object, project_id: str, viewer: viewers.Viewer | None) -> EntryTally:
    return EntryTally()
