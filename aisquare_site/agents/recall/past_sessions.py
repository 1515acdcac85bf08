"""Adds turns and diaries of past sessions to the results of `recall`, shaped as entries."""

from dataclasses import replace
from itertools import accumulate

from django.db.models import Q, QuerySet

from bus.context import BusContext
from memory.access.actors import ActorKind
from memory.core import frames
from memory.models import Entry, Kind
from memory.search.hybrid import RankedEntry
from memory.transcripts.models import GIT, Transcript, TurnKind
from memory.transcripts.retrieval import turn_search

# How many sessions are added to the entries, unless only transcripts are asked for.
SESSIONS = 3
# An entry this close in meaning answers the question, whatever its words.
CLOSE = 0.5
DIARIES = Q(kind=Kind.DIARY, chatter=True, action__gt="")
SPEAKERS = {
    TurnKind.USER: "the user said",
    TurnKind.AGENT: "the agent said",
    TurnKind.COMMAND: "the agent ran",
    TurnKind.EDIT: "the agent changed",
    TurnKind.PLAN: "the agent planned",
    TurnKind.TODO: "the agent's to-do list",
    TurnKind.SUMMARY: "the agent summed up",
    TurnKind.COMMIT: "a commit says",
}


def turns(ctx: BusContext, query: str, limit: int) -> list[RankedEntry]:
    """Return the matching turns as unsaved entries."""
    hits = turn_search.search(ctx.actor, ctx.place.project, query, limit)
    return [RankedEntry(_as_entry(hit), hit.score, hit.match) for hit in hits]


def among_entries(
    entries: list[RankedEntry], ctx: BusContext, query: str, limit: int, among: QuerySet[Entry]
) -> list[RankedEntry]:
    """Add a few turns, and the best one's diary, in the room that the entries have left.

    The best turn goes before entries that hold no more than half as much of the question.
    """
    found = turns(ctx, query, SESSIONS)
    if not found:
        return entries
    best = found[0]
    strong = (n for n in range(len(entries), 0, -1) if not _is_outdone(entries[n - 1], best))
    place = next(strong, 0)
    if len(entries) + len(found) < limit:
        diaries = among.filter(DIARIES, transcript__uid=best.entry.uid)
        found[1:1] = [RankedEntry(diary, best.score, remarks=("its diary",)) for diary in diaries]
    merged = [*entries[:place], best, *entries[place:], *found[1:]]
    # Scores only ever fall down a list of results.
    scores = accumulate((one.score for one in merged), min)
    return [replace(one, score=score) for one, score in zip(merged, scores, strict=True)]


def _is_outdone(entry: RankedEntry, turn: RankedEntry) -> bool:
    is_by_words = not entry.remarks and (entry.closeness or 0) < CLOSE
    return is_by_words and 2 * len(entry.match.words) <= len(turn.match.words) > 1


def is_turn(entry: Entry) -> bool:
    return entry.uid.startswith(f"{Transcript.ID_TYPE}_")


def signature(entry: Entry) -> str:
    """Return a turn's attribution.

    It never says "by user", because a remark in another task is not a standing instruction.
    """
    session = frames.inline(entry.session_id, 40)
    if entry.agent == GIT:
        return f"{entry.origin}, {entry.updated_at:%Y-%m-%d}"
    return f"transcript of {entry.agent} session {session}, {entry.updated_at:%Y-%m-%d}"


def _as_entry(hit: turn_search.TurnHit) -> Entry:
    transcript, is_typed = hit.transcript, hit.turn.voice == TurnKind.USER
    return Entry(
        uid=transcript.uid,
        project_id=transcript.project_id,
        kind=Kind.ACTIVITY,
        source="transcript",
        agent=transcript.agent,
        author="user" if is_typed else transcript.agent,
        author_kind=ActorKind.PERSON if is_typed else ActorKind.AGENT,
        session_id=transcript.session_id,
        origin=transcript.origin * transcript.is_commit,
        local=True,
        created_at=hit.at,
        updated_at=hit.at,
        title=SPEAKERS[TurnKind(hit.turn.voice)],
        text=hit.snippet,
    )
