"""Past sessions as results of `recall`: turns in the shape of entries, and diaries."""

from django.db.models import Q, QuerySet

from bus.seats import Seat
from memory.accounts.actors import ActorKind
from memory.core import framing
from memory.models import Entry, Kind, Transcript, Voice
from memory.search.hybrid import Found
from memory.transcripts import searching

# Unless transcripts are asked for by themselves.
SESSIONS = 3
DIARIES = Q(kind=Kind.DIARY, chatter=True, action__gt="")
SPEAKERS = {
    Voice.USER: "the user said",
    Voice.AGENT: "the agent said",
    Voice.COMMAND: "the agent ran",
    Voice.EDIT: "the agent changed",
}


def turns(seat: Seat, query: str, limit: int) -> list[Found]:
    hits = searching.search(seat.actor, seat.place.project, query, limit)
    return [Found(_as_entry(hit), hit.score, hit.match) for hit in hits]


def after(
    entries: list[Found], seat: Seat, query: str, limit: int, among: QuerySet[Entry]
) -> list[Found]:
    """For the room that the entries have left: a few turns, and the best one's diary."""
    room = limit - len(entries)
    found = turns(seat, query, min(room, SESSIONS)) if room > 0 else []
    if found and len(found) < room:
        best = found[0]
        diaries = among.filter(DIARIES, transcript__uid=best.entry.uid)
        found[1:1] = [Found(diary, best.score, remarks=("its diary",)) for diary in diaries]
    # Scores only ever fall down a list of results.
    ceiling = min((one.score for one in entries), default=None)
    scale = min(ceiling / found[0].score, 1) if found and ceiling is not None else 1
    return [Found(one.entry, one.score * scale, one.match, None, one.remarks) for one in found]


def is_turn(entry: Entry) -> bool:
    return entry.uid.startswith(f"{Transcript.ID_TYPE}_")


def signature(entry: Entry) -> str:
    """Not `by user`: what was said once, in another task, is no standing word of theirs."""
    session = framing.inline(entry.session_id, 40)
    return f"transcript of {entry.agent} session {session}, {entry.updated_at:%Y-%m-%d}"


def _as_entry(hit: searching.Hit) -> Entry:
    transcript, is_typed = hit.transcript, hit.turn.voice == Voice.USER
    return Entry(
        uid=transcript.uid,
        project_id=transcript.project_id,
        kind=Kind.ACTIVITY,
        source="transcript",
        agent=transcript.agent,
        author="user" if is_typed else transcript.agent,
        author_kind=ActorKind.PERSON if is_typed else ActorKind.AGENT,
        session_id=transcript.session_id,
        local=True,
        created_at=hit.at,
        updated_at=hit.at,
        title=SPEAKERS[Voice(hit.turn.voice)],
        text=hit.snippet,
    )
