"""Selects the entries that a briefing may hold, and their order."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from aisquare_site.agents.briefing.entries import experience, omissions, recent_work
from aisquare_site.agents.briefing.entries.entry_lines import SHOWN_FIELDS
from aisquare_site.agents.briefing.entries.experience import EITHER_POOL
from aisquare_site.agents.clientfiles import loaded
from memory.access.actors import Actor
from memory.models import Entry, Kind
from memory.models.entries import Outcome, scope_of
from memory.models.prepared import Prepared, Slot
from memory.playbook import ratings
from memory.projects import freshness, places
from memory.rules import precedence
from memory.rules.models.conflicts import overridden_in
from memory.search.keywords import search

BRIEFED_KINDS = (Kind.NOTE, Kind.DECISION, Kind.SNIPPET, Kind.RESULT)
RELATED = 5
# How far down the list a stale entry goes.
STALE_PLACES = 10

_HOLDS = ~Q(outcome=Outcome.FAILED)
_ORDINARY = _HOLDS & Q(pinned=False, kind__in=BRIEFED_KINDS, chatter=False)
SELECTIONS = {
    "pinned": EITHER_POOL & Q(pinned=True),
    # A rule with a glob waits for the tool call that it is about.
    "rules": EITHER_POOL
    & Q(pinned=False, kind=Kind.RULE)
    & ~ratings.PROMOTED
    & ~Q(rule__acts=True),
    # The team's decisions have their own list, so that many of them cannot bury other entries.
    "project": _ORDINARY & Q(scope=Slot("project")) & ~Q(kind=Kind.DECISION, source="bus"),
    "user": _ORDINARY & Q(scope=Slot("user")),
    "decisions": _HOLDS & Q(pinned=False, kind=Kind.DECISION, chatter=False, scope=Slot("project")),
    "hub": Q(kind=Kind.DECISION, source="bus", scope=Slot("hub")),
}
# Counted one by one, each in its own index. A single query would read every row.
COUNTED = {
    "all": Q(),
    "pages": Q(kind=Kind.PAGE),
    "histories": Q(keeper__gt=""),
    "own": Q(source=Slot("agent"), origin__gt=""),
}

# Entries, each with the reason for its place.
Ranked = list[tuple[Entry, str]]


@dataclass(frozen=True)
class EntrySelection:
    standing: list[Entry]
    learned: list[Entry]
    history: list[Entry]
    ranked: Ranked
    last_done: list[Entry]
    # How many entries `ranked` would hold with no limit.
    ranked_total: int
    pages: int
    # What is not sent for a reason other than room.
    omitted: list[omissions.Omission]


def select(
    actor: Actor, place: places.Place, most: int, about: str, sent: Collection[str], bus_id: str
) -> EntrySelection:
    """Return the candidates for a briefing, at most `most` from each list.

    `about` describes the work in hand, and `sent` holds the ids that the session already has.
    """
    pools = _Pools(actor, place, most, bus_id)
    counts = {part: _counted.count(part, agent=actor.agent, **pools.scopes) for part in COUNTED}
    standing = _leaders_first([*pools.newest("pinned"), *pools.newest("rules")])
    best_learned = experience.learned_rules(**pools.scopes)
    whole = [rule for rule in best_learned if not ratings.is_fragment(rule)]
    learned = _leaders_first(pools.not_loaded(whole))
    ranked = pools.ranked(about)
    unsent = [(entry, why) for entry, why in ranked if entry.uid not in sent]
    done = recent_work.last_done(place.project.pk)
    may_be_shown = [*standing, *learned, *(entry for entry, _ in unsent[:most])]
    freshness.look(may_be_shown, place, hurried=actor.surface == "hook")

    self_loaded = counts["own"] + len(pools.loaded_ids)
    elsewhere = self_loaded + counts["pages"] + counts["histories"] + len(standing) + len(learned)
    elsewhere += sum(not entry.chatter for entry in done) + len(ranked) - len(unsent)
    omitted = omissions.with_globs(actor.agent, **pools.scopes)
    unlisted = counts["all"] - elsewhere - len(unsent) - sum(part["count"] for part in omitted)
    if not pools.has_more and len(best_learned) < experience.MOST:
        omitted += omissions.unranked(unlisted, done, **pools.scopes)
        unlisted = 0
    if self_loaded:
        omitted.append({"what": "entries", "count": self_loaded, "why": loaded.WHY})
    return EntrySelection(
        standing=standing,
        learned=learned,
        history=experience.history(actor, **pools.scopes),
        ranked=_stale_later(unsent),
        last_done=[entry for entry in done if entry.uid not in sent],
        ranked_total=len(unsent) + unlisted,
        pages=counts["pages"],
        omitted=omitted,
    )


class _Pools:
    """Reads the pools of one session, passing over what its agent loads from its own files."""

    def __init__(self, actor: Actor, place: places.Place, most: int, bus_id: str) -> None:
        self.actor, self.most = actor, most
        user = scope_of(actor.user_id, None)
        self.scopes = {"project": place.project.pk, "user": user, "hub": bus_id}
        self.in_files = loaded.by(actor.agent, place.top)
        self.loaded_ids: set[str] = set()
        # Whether any list was longer than what was read of it.
        self.has_more = False

    def not_loaded(self, entries: list[Entry]) -> list[Entry]:
        self.loaded_ids.update(entry.uid for entry in entries if self.in_files.holds(entry))
        return [entry for entry in entries if entry.uid not in self.loaded_ids]

    def newest(self, selection: str) -> list[Entry]:
        reach = self.most
        while True:
            rows = _newest(selection, self.actor.agent, reach, **self.scopes)
            kept = self.not_loaded(rows)
            if len(rows) < reach or len(kept) >= self.most:
                self.has_more |= len(kept) >= self.most
                return kept[: self.most]
            reach *= 2

    def related(self, about: str) -> list[Entry]:
        entries = Entry.objects.in_scope(self.actor.user_id, self.scopes["project"]).active()
        among = entries.filter(_ORDINARY).exclude(_self_loaded(self.actor.agent))
        among = among.exclude(overridden_in(self.scopes["project"]))
        return self.not_loaded([hit.entry for hit in search(about, among, RELATED)])

    def ranked(self, about: str) -> Ranked:
        has_hub = self.scopes["hub"] not in ("", self.scopes["project"])
        merged = _merged(
            ("among the project's newest", 3, self.newest("project")),
            ("bears on a claimed task", 3, self.related(about) if about else []),
            ("in the user pool", 1.5, self.newest("user")),
            ("a recent decision", 1, self.newest("decisions")),
            ("a decision of the hub's team", 1, self.newest("hub") if has_hub else []),
        )
        return precedence.leaders_first(merged, lambda pair: pair[0])


def _leaders_first(entries: list[Entry]) -> list[Entry]:
    return precedence.leaders_first(entries, lambda entry: entry)


def _self_loaded(agent: str) -> Q:
    """Match the entries imported from the agent's own instruction file, which it loads itself."""
    return Q(source=agent, origin__gt="")


@Prepared
def _newest(selection: str, agent: str, most: int) -> QuerySet[Entry]:
    entries = Entry.objects.active().filter(SELECTIONS[selection]).exclude(_self_loaded(agent))
    entries = entries.exclude(overridden_in(Slot("project")))
    first = [ratings.BALANCE.desc()] if selection == "rules" else []
    return entries.only(*SHOWN_FIELDS).order_by(*first, "-updated_at", "-pk")[:most]


@Prepared
def _counted(part: str) -> QuerySet[Entry]:
    return Entry.objects.active().filter(EITHER_POOL, COUNTED[part], chatter=False).only("pk")


def _merged(*lists: tuple[str, float, list[Entry]]) -> Ranked:
    """Interleave lists of (reason, pace, entries), so that none crowds the others out.

    A list with twice the pace gets twice as many of the top places.
    """
    candidates = [
        (position / pace, order, entry, why)
        for order, (why, pace, rows) in enumerate(lists)
        for position, entry in enumerate(rows)
    ]
    best: dict[str, tuple[Entry, str]] = {}
    for *_, entry, why in sorted(candidates, key=lambda candidate: candidate[:2]):
        best.setdefault(entry.fingerprint, (entry, why))
    return list(best.values())


def _stale_later(ranked: Ranked) -> Ranked:
    places = [n + STALE_PLACES * bool(entry.stale_reason) for n, (entry, _) in enumerate(ranked)]
    return [ranked[n] for n in sorted(range(len(ranked)), key=places.__getitem__)]
