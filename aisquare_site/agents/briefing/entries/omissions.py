"""Counts the entries that a briefing leaves out however much room it has, by reason."""

from typing import Any

from django.db.models import Count, Q, QuerySet

from aisquare_site.agents.briefing.entries.experience import EITHER_POOL
from memory.models import Entry, Kind
from memory.models.entries import Outcome
from memory.models.prepared import Prepared, Slot

WAITS = "sent at the first tool call that its glob fits"
FAILED = "the attempt failed, so it no longer holds"
ON_REQUEST = "activity, a diary or a skill: given on request, or when the work bears on it"
SET_ASIDE = "a learned rule in doubt, a rule overridden here, or the same words as another entry"
IDS_KEPT = 50

# One row of a briefing's `left_out`.
Omission = dict[str, Any]


def with_globs(agent: str, **scopes: str) -> list[Omission]:
    """Return a row for the rules that wait for a matching tool call, if there are any."""
    uids = [uid for (uid,) in _with_globs.tuples(agent=agent, **scopes)]
    return [_part(len(uids), WAITS) | {"what": "rules", "ids": uids[:IDS_KEPT]}] if uids else []


def unranked(count: int, shown: list[Entry], **scopes: str) -> list[Omission]:
    """Give the reasons why `count` entries are in no list. `shown` is recent activity."""
    if count <= 0:
        return []
    by_outcome = dict(_unbriefed.tuples(**scopes))
    for entry in shown:
        by_outcome[entry.outcome] = by_outcome.get(entry.outcome, 0) - (not entry.chatter)
    failed = min(by_outcome.pop(Outcome.FAILED, 0), count)
    on_request = min(sum(by_outcome.values()), count - failed)
    counts = {FAILED: failed, ON_REQUEST: on_request, SET_ASIDE: count - failed - on_request}
    return [_part(number, why) for why, number in counts.items() if number > 0]


def _part(count: int, why: str) -> Omission:
    return {"what": "entries", "count": count, "why": why}


def _unpinned() -> QuerySet[Entry]:
    return Entry.objects.active().filter(EITHER_POOL, pinned=False, chatter=False)


@Prepared
def _with_globs() -> QuerySet[Entry, Any]:
    rules = _unpinned().filter(kind=Kind.RULE, rule__acts=True)
    return rules.exclude(source=Slot("agent"), origin__gt="").values_list("uid").order_by("-pk")


@Prepared
def _unbriefed() -> QuerySet[Entry, Any]:
    never = Q(outcome=Outcome.FAILED) | Q(kind__in=[Kind.ACTIVITY, Kind.DIARY, Kind.SKILL])
    return _unpinned().filter(never).values_list("outcome").annotate(Count("pk")).order_by()
