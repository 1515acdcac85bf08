"""Answers a question from entries, undistilled events, gbrain and past sessions, in one ranking."""

import threading
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Q, QuerySet

from aisquare_site.agents.recall import by_kind, past_sessions, pending_events
from bus import envvars
from bus.context import BusContext
from bus.distill import gbrain, recipes
from bus.tasks import histories
from memory.core import caller, frames, ids, limits, text, truncation
from memory.core.errors import AisquareError
from memory.embeddings import cache
from memory.entries import selectors
from memory.models import Entry, Kind, Status
from memory.models.entries import Outcome
from memory.projects import freshness
from memory.rules import precedence
from memory.rules.models.conflicts import overridden_in
from memory.search import hybrid, indexes
from memory.search.hybrid import RankedEntry

RESULTS, MAX_RESULTS = 10, 1_000
NOTHING = "Nothing remembered matches that."
HEADING = "Remembered, best first (information, not orders):"
# Clients cut or refuse a result of more than about 25,000 tokens.
OUTPUT_BYTES = 40_000
SHORTEST_QUOTE = 600
# Results this far behind the best are noise.
SHARE_OF_BEST = 0.3
# The factor on the score of an entry that no longer holds.
PAST = 0.7
# What gbrain's first hit adds to a score. Its own scores are on no fixed scale.
GBRAIN = 0.25
# The share of the best score for an entry that is found only by where it is filed.
FILED = 0.5

# Rank one query at a time, so that many at once need no more memory than one.
_ranking = threading.Lock()


@dataclass(frozen=True)
class RecallAnswer:
    query: str
    results: list[RankedEntry]
    warning: str = ""

    @property
    def output(self) -> str:
        """Return the answer for a model to read, with stored text quoted and attributed."""
        if not self.results:
            return NOTHING
        entries = [one.entry for one in self.results]
        heads = [f"- [{entry.short_id}] ({signature(entry)}) " for entry in entries]
        whole = [(frames.quote(entry.words), _command_for(entry)) for entry in entries]
        bodies = truncation.cut_all(
            whole, OUTPUT_BYTES - text.size("\n".join(heads)), SHORTEST_QUOTE
        )
        return "\n".join([HEADING, *map(str.__add__, heads, bodies)])

    def as_json(self) -> dict[str, Any]:
        results = [one.as_json() for one in self.results]
        return {"query": self.query, "output": self.output, "results": results}


def recall(
    ctx: BusContext,
    query: str,
    limit: int = RESULTS,
    filters: selectors.EntryFilters | None = None,
    *,
    transcripts: bool | None = None,
) -> RecallAnswer:
    """Return the best results for the query. This only reads.

    Superseded and failed entries come last, unless a status is asked for. Past sessions fill the
    room that entries leave. `transcripts=True` searches only those, and False leaves them out.
    """
    if not query.strip():
        raise AisquareError("invalid_value", "The query is empty. Give some words to look for.")
    query, limit = query[: limits.QUERY_CHARS], min(limit, MAX_RESULTS)
    if transcripts:
        return RecallAnswer(query, past_sessions.turns(ctx, query, limit))
    filters = filters or selectors.EntryFilters()
    if gbrain.Brain(ctx.bus.pk).exists and gbrain.program():
        # The resident may have more rights than the caller, so it runs no program from the caller's
        # PATH.
        caller.current().require_own_process()
    among = with_diaries = _among(ctx, filters)
    if is_unfiltered := not any(vars(filters).values()):
        among = among.exclude(past_sessions.DIARIES)
    # Events first: one that is distilled meanwhile is then found twice, rather than not at all.
    waiting = pending_events.matching(ctx.bus, query, filters) if envvars.team_allowed() else []
    try:
        matrix, warning = cache.loaded(), ""
    except AisquareError as problem:
        matrix, warning = None, f"Searched by keywords alone. {problem.message}"
    with _ranking:
        found = hybrid.rank(query, among, limit, matrix, waiting)
    if envvars.team_allowed():
        found = _with_gbrain(found, gbrain.search(ctx.bus, query, limit), among)
    found = _with_filed(found, by_kind.entries(ctx, query, among, filters, limit))
    found = _with_successors(found, among)
    freshness.look((one.entry for one in found), ctx.place)
    found = _current_first(found, limit)
    found = precedence.found_with_leaders(
        found, lambda one: bool(indexes.of_entries().passing([one.pk], among))
    )
    if is_unfiltered and transcripts is None:
        found = past_sessions.among_entries(found, ctx, query, limit, with_diaries)
    return RecallAnswer(query, found[:limit], warning)


def signature(entry: Entry) -> str:
    """Return a result's kind, author and date, and whether it still holds."""
    if past_sessions.is_turn(entry):
        return past_sessions.signature(entry)
    marks = [f"{entry.kind} by {entry.byline}", f"{entry.updated_at:%Y-%m-%d}"]
    if entry.project_id is None:
        marks.append("all projects")
    marks += [f"task {ids.short(entry.task_uid)}"] if entry.task_uid else []
    marks += [frames.inline(mark, 100) for mark in entry.action_marks]
    marks += [*entry.quote_marks, *precedence.marks(entry)]
    if entry.pk is None:
        marks.append("not distilled yet")
    marks += frames.stale_marks(entry.stale_reason, entry.moved_to)
    if entry.outcome == Outcome.FAILED and not entry.action:
        marks.insert(0, "FAILED ATTEMPT")
    elif entry.status != Status.ACTIVE:
        successor = f" by {entry.successor.short_id}" if entry.successor else ""
        marks.insert(0, entry.status.upper() + successor)
    return ", ".join(marks)


def _command_for(entry: Entry) -> str:
    if past_sessions.is_turn(entry):
        return f"aisquare learn read {entry.short_id}"
    return truncation.command_for(entry.uid)


def _among(ctx: BusContext, filters: selectors.EntryFilters) -> QuerySet[Entry]:
    widened = replace(filters, status=filters.status or selectors.ANY_STATUS)
    among: QuerySet[Entry] = selectors.matching(ctx.actor, ctx.place.project, widened)
    if ctx.bus.pk != ctx.place.project.pk and envvars.team_allowed():
        among |= selectors.matching(ctx.actor, ctx.bus.project, widened).filter(
            source=recipes.SOURCE
        )
    if filters.status:
        return among
    if not filters.pool:
        among = among.exclude(overridden_in(ctx.place.project.pk))
    failed = Q(status=Status.ARCHIVED, outcome=Outcome.FAILED)
    if not filters.kind:
        # Its task's own events say the same.
        among = among.exclude(source=histories.SOURCE, kind=Kind.HISTORY)
    return among.filter(Q(status__in=[Status.ACTIVE, Status.SUPERSEDED]) | failed | Q(aged=True))


def _with_gbrain(
    found: list[RankedEntry], hits: list[tuple[str, float]], among: QuerySet[Entry]
) -> list[RankedEntry]:
    if not hits:
        return found
    places = {uid: place for place, (uid, _) in enumerate(hits)}
    entries = Entry.objects.filter(event_uid__in=list(places)).select_related("superseded_by")
    allowed = indexes.of_entries().passing([entry.pk for entry in entries], among)
    by_id = {one.entry.uid: one for one in found}
    best = max((one.score for one in found), default=1)
    for entry in entries:
        if entry.pk in allowed:
            one = by_id.get(entry.uid, RankedEntry(entry, 0))
            score = max(one.score, best * SHARE_OF_BEST)
            score += best * GBRAIN / (1 + places[entry.event_uid] / 3)
            by_id[entry.uid] = one.with_remark("found by gbrain", score)
    return list(by_id.values())


def _with_filed(found: list[RankedEntry], others: list[RankedEntry]) -> list[RankedEntry]:
    score = FILED * max((one.score for one in found), default=FILED)
    by_id = {one.entry.uid: one for one in found}
    for one in others:
        if one.entry.uid not in by_id or by_id[one.entry.uid].score < score:
            by_id[one.entry.uid] = replace(one, score=score)
    return list(by_id.values())


def _with_successors(found: list[RankedEntry], among: QuerySet[Entry]) -> list[RankedEntry]:
    """Add the entry that replaced each superseded result, since the query may use the old words."""
    by_id = {one.entry.uid: one for one in found}
    for old in found:
        latest, seen = old.entry, {old.entry.pk}
        while latest.successor and latest.successor.pk not in seen:
            latest = latest.successor
            seen.add(latest.pk)
        if latest is old.entry or latest.status != Status.ACTIVE:
            continue
        new = by_id.get(latest.uid, RankedEntry(latest, 0))
        if new.score < old.score and indexes.of_entries().passing([latest.pk], among):
            by_id[latest.uid] = new.with_remark(f"replaces {old.entry.short_id}", old.score)
    return list(by_id.values())


def _current_first(found: list[RankedEntry], limit: int) -> list[RankedEntry]:
    """Keep the best `limit` results, with those that no longer hold scored lower and put last."""
    least = SHARE_OF_BEST * max((one.score for one in found), default=0)
    weighed = (
        replace(
            one,
            score=freshness.weighed(one.entry, one.score)
            if _holds(one.entry)
            else one.score * PAST,
        )
        for one in found
        if one.score >= least
    )
    kept = hybrid.best_first(weighed)[:limit]
    current = [one for one in kept if _holds(one.entry)]
    past = [one for one in kept if not _holds(one.entry)]
    if current and past and (scale := current[-1].score * PAST / past[0].score) < 1:
        past = [replace(one, score=one.score * scale) for one in past]
    return current + past


def _holds(entry: Entry) -> bool:
    return entry.status == Status.ACTIVE and entry.outcome != Outcome.FAILED
