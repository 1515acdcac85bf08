"""Selects the learned rules and the agent's personal history for a briefing."""

from django.db.models import Case, F, Q, QuerySet, When

from bus.tasks.histories import SOURCE as FINISHED_TASK
from memory.access.actors import Actor
from memory.histories import names
from memory.histories.summaries import SOURCE as SUMMARY
from memory.models import Entry, Kind
from memory.models.prepared import Prepared, Slot
from memory.playbook import ratings

MOST = 20
# A history's summary follows this many of its newest entries.
BEFORE_SUMMARY = 2

EITHER_POOL = Q(scope__in=[Slot("project"), Slot("user")])


@Prepared
def learned_rules() -> QuerySet[Entry]:
    """Return learned rules and warnings, best supported first, leaving out those in doubt."""
    rules = Entry.objects.active().filter(EITHER_POOL, ratings.PROMOTED, kind=Kind.RULE)
    settled = rules.filter(Q(score__confidence__gt=0) | Q(is_warning=True))
    settled = settled.exclude(rule__acts=True)
    return settled.select_related("score").order_by(F("score__rank").desc(nulls_last=True), "-pk")[
        :MOST
    ]


def history(actor: Actor, **scopes: str) -> list[Entry]:
    """Return the actor's history entries.

    Unnamed sessions share their role's lessons, but each sees only the tasks that it finished.
    """
    keeper = names.of(actor)
    whose = {"keeper": keeper, "session": actor.session_id}
    entries = _history(bool(actor.label), **whose, **scopes) if keeper else []
    originals = [entry for entry in entries if entry.source != SUMMARY]
    summaries = [entry for entry in entries if entry.source == SUMMARY]
    return [*originals[:BEFORE_SUMMARY], *summaries, *originals[BEFORE_SUMMARY:]]


@Prepared
def _history(is_named: bool) -> QuerySet[Entry]:
    own = Entry.objects.active().filter(EITHER_POOL, keeper=Slot("keeper"), keeper__gt="")
    if not is_named:
        own = own.filter(~Q(source=FINISHED_TASK) | Q(session_id=Slot("session")))
    summaries_first = Case(When(source=SUMMARY, then=0), default=1)
    return own.filter(pinned=False).order_by(summaries_first, "-updated_at", "-pk")[:MOST]
