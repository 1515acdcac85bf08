"""Finds entries by their kind, task or category, for questions such as "what did we decide?"."""

from django.db.models import Q, QuerySet

from aisquare_site.agents.recall import pending_events
from bus import envvars
from bus.context import BusContext
from bus.models import Task
from memory.entries.selectors import EntryFilters
from memory.models import Entry, Kind, Status
from memory.search import terms
from memory.search.hybrid import RankedEntry

KINDS_NAMED = {
    **dict.fromkeys(("decide", "decided", "decision", "decisions", "agreed"), Kind.DECISION),
    **dict.fromkeys(("rule", "rules", "directive", "directives", "conventions"), Kind.RULE),
}
ASKING = frozenset({"show", "list", "tell", "team", "made", "far", "past", "regarding", "latest"})
# A longer question is not the name of a task or a category.
MAX_WORDS = 4
MAX_TASKS = 20


def entries(
    ctx: BusContext, query: str, among: QuerySet[Entry], filters: EntryFilters, limit: int
) -> list[RankedEntry]:
    """Return the decisions or rules that the query names, newest first and with no score yet."""
    words = [word for word in terms.query_terms(query) if word not in ASKING]
    kinds = {KINDS_NAMED[word] for word in words if word in KINDS_NAMED}
    subject = [word for word in words if word not in KINDS_NAMED]
    if not words or len(subject) > MAX_WORDS:
        return []
    among = among.filter(status=Status.ACTIVE, kind__in=kinds or (Kind.DECISION, Kind.RULE))
    newest = among.order_by("-updated_at")
    found: list[RankedEntry] = []
    if kinds != {Kind.RULE} and not subject:
        decided = [*_waiting(ctx, filters), *newest.filter(kind=Kind.DECISION)[:limit]]
        found += [_found(entry, "is a decision") for entry in decided[:limit]]
    elif kinds != {Kind.RULE} and ctx.bus.last_seq and (tasks := _tasks_on(ctx, subject)):
        decided = [entry for entry in _waiting(ctx, filters) if entry.task_uid in tasks]
        decided += newest.filter(task_uid__in=tasks)[:limit]
        found += [_found(entry, "its task has those words") for entry in decided[:limit]]
    if Kind.RULE in kinds:
        rules = newest.filter(kind=Kind.RULE)
        if subject:
            rules = rules.filter(rule__category__in=[*subject, " ".join(subject)])
        remark = "is a rule of that category" if subject else "is a rule"
        found += [_found(entry, remark) for entry in rules[:limit]]
    return found


def _waiting(ctx: BusContext, filters: EntryFilters) -> list[Entry]:
    return pending_events.decisions(ctx.bus, filters) if envvars.team_allowed() else []


def _tasks_on(ctx: BusContext, subject: list[str]) -> list[str]:
    likely = Task.objects.filter(*(Q(title__icontains=word) for word in subject), bus=ctx.bus.pk)
    rows = likely.order_by("-pk").values_list("uid", "title")[:MAX_TASKS]
    return [uid for uid, title in rows if set(subject) <= set(terms.words(title))]


def _found(entry: Entry, remark: str) -> RankedEntry:
    return RankedEntry(entry, 0, remarks=(remark,))
