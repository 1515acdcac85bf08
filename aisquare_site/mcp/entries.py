"""The tools for memory. Their docstrings are what the agent reads, and cost it tokens."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from aisquare_site.briefing import handoff
from aisquare_site.mcp import visits
from aisquare_site.recalling import recall as recalling
from bus import events
from bus.models import Event
from bus.seats import Seat
from memory.core import cutting, framing, limits
from memory.core.errors import AisquareError
from memory.entries import adding, changing, freshness, quotes, reading
from memory.models import Entry, Status
from memory.models.entries import EntryQuerySet
from memory.models.lookup import by_ref
from memory.rules import capturing, precedence
from memory.search.service import search

Limit = Annotated[int, Field(ge=1, le=100)]
Offset = Annotated[int, Field(ge=0, le=limits.ROWS)]

LISTED_BYTES = 500
# Clients cut or refuse a result of more than about 25,000 tokens.
PAGE_CHARS = 20_000
RESOURCES_LISTED = 100
CAVEAT = framing.WHOSE_WORD


def recall(query: str) -> str:
    """Search memory and the team's notes and decisions, by words or a whole question."""
    return framing.frame(framing.MEMORY_TAG, [recalling.recall(visits.seat(), query).output])


def entry_search(query: str, limit: Limit = 10, kind: str = "", tag: str = "") -> str:
    """Find remembered entries by their words, best first."""
    seat, filters = visits.seat(), reading.Filters(kind=kind, tags=[tag] if tag else [])
    hits = search(
        query, reading.searched(seat.actor, seat.place.project, filters), limit, seat.place
    )
    return _listing([hit.entry for hit in hits]) if hits else "No entry holds those words."


def entry_list(
    pool: str = "",
    kind: str = "",
    tag: str = "",
    status: str = "active",
    file: str = "",
    since: str = "",
    limit: Limit = 20,
    offset: Offset = 0,
) -> str:
    """List entries, newest first. status: active, proposed, superseded, archived, deleted, all.
    kind=activity gives what agents did. since: a date, or a span such as 2h."""
    seat = visits.seat()
    filters = reading.Filters(pool, kind, status, [tag] if tag else [], file=file, since=since)
    found = reading.listed(reading.matching(seat.actor, seat.place.project, filters), filters)
    rows = list(found.order_by("-updated_at", "-pk")[offset : offset + limit + 1])
    freshness.look(rows, seat.place)
    more = [f"There are more: pass offset={offset + limit}."] * (len(rows) > limit)
    return _listing(rows[:limit], more) if rows else "No such entries. Add one with entry_create."


def entry_get(ref: str, offset: Offset = 0) -> str:
    """Read an entry or past session whole. ref is its id, or either end of it."""
    if ref.startswith(f"{Event.ID_TYPE}_"):
        event = events.get(visits.team_seat().bus, ref)
        return _paged([CAVEAT, framing.inline(event.headline)], event.text, offset)
    seat = visits.seat()
    try:
        entry = _get(seat, ref)
    except AisquareError as problem:
        if problem.code == "not_found":
            # Hand-offs and precedents name sessions, and a sandboxed agent cannot run the command.
            with suppress(AisquareError):
                return handoff.on_request(seat, ref).whole()
        raise
    freshness.look([entry], seat.place)
    lines = [CAVEAT, f"{entry.uid} ({signature(entry)}), revision {entry.revision}"]
    facts = {"Title": entry.title, "Tags": ", ".join(entry.tags), "Files": ", ".join(entry.files)}
    lines += [f"{name}: {framing.flat(value)}" for name, value in facts.items() if value]
    if entry.why:
        lines.append(f"Why: {framing.quote(entry.why)}")
    if entry.successor:
        lines.append(f"Replaced by [{entry.successor.short_id}].")
    return _paged(lines, entry.text, offset)


def _paged(opening: list[str], said: str, offset: int) -> str:
    end = offset + PAGE_CHARS
    lines = [*opening, f"  > {framing.quote(said[offset:end])}"]
    if end < len(said):
        lines.append(f"It goes on: call entry_get with offset={end}.")
    return framing.frame(framing.MEMORY_TAG, lines)


def entry_create(
    text: str,
    kind: str = "",
    title: str = "",
    tags: list[str] | None = None,
    files: list[str] | None = None,
    pool: str = "",
    supersedes: str = "",
    why: str = "",
    action: str = "",
    outcome: str = "",
    quote: str = "",
) -> str:
    """Remember a lasting fact. kind: note, decision, snippet, result, or rule (needs quote or
    approval). pool: project, or user for all projects. supersedes: id of the entry it replaces.
    quote: the user's exact words, which make it theirs. To log work done, give action (a verb)
    and outcome: success, failed or partial. files: PATH or PATH:SYMBOL, to go stale with."""
    seat = visits.seat()
    draft = adding.Draft(text, pool, kind, title, tags or [], files or [])
    draft = replace(draft, why=why, action=action, outcome=outcome)
    old = _get(seat, supersedes) if supersedes else None
    actor = quotes.on_users_word(
        seat.actor,
        seat.place,
        quote or None,
        wording=text,
        target=old,
        sessions=_typed_in(seat, quote),
    )
    result = adding.remember(actor, seat.place, draft, old)
    return _saved("Remembered" if result.created else "Already remembered", result.entry, text)


def entry_update(
    ref: str,
    text: str | None = None,
    title: str | None = None,
    kind: str | None = None,
    tags: list[str] | None = None,
    files: list[str] | None = None,
    revision: int | None = None,
    quote: str = "",
) -> str:
    """Replace the given fields of an entry; its history is kept. With revision, it fails if the
    entry has changed since."""
    seat = visits.seat()
    changes = changing.Changes(text=text, title=title, kind=kind, tags=tags, files=files)
    if changes == changing.Changes():
        raise AisquareError("invalid_value", "Give at least one field to change.")
    entry = _get(seat, ref)
    actor = quotes.for_edit(
        seat.actor, seat.place, quote or None, entry, changes, _typed_in(seat, quote)
    )
    entry = changing.edit(actor, entry, changes, seat.place, revision)
    return _saved("Saved", entry, text or entry.text)


def entry_verify(ref: str) -> str:
    """Confirm that a stale entry still holds, once you have checked it against the code."""
    seat = visits.seat()
    entry = changing.verify(seat.actor, _get(seat, ref), seat.place)
    return _saved("Verified", entry, entry.text)


def entry_delete(ref: str, quote: str = "") -> str:
    """Remove an entry. A person can restore it."""
    seat = visits.seat()
    entry = _get(seat, ref)
    actor = quotes.on_users_word(
        seat.actor, seat.place, quote or None, target=entry, sessions=_typed_in(seat, quote)
    )
    entry = capturing.remove(actor, entry)
    return f"Removed {entry.uid}. `aisquare context restore {entry.short_id}` brings it back."


def offered() -> list[Entry]:
    """The entries that are listed as resources. Any other can still be read by its id."""
    entries = reading.listed(_matching(visits.seat()), reading.Filters()).filter(keeper="")
    return list(entries.order_by("-pinned", "-updated_at")[:RESOURCES_LISTED])


def signature(entry: Entry) -> str:
    marks = [entry.byline, f"{entry.updated_at:%Y-%m-%d}", entry.kind]
    marks += [framing.inline(mark, 100) for mark in entry.action_marks]
    marks += [*entry.quote_marks, *precedence.marks(entry)]
    marks += ["pinned"] * entry.pinned + ["all projects"] * (entry.project_id is None)
    marks += framing.stale_marks(entry.stale_reason, entry.moved_to)
    return ", ".join(marks + [entry.status] * (entry.status != Status.ACTIVE))


def _typed_in(seat: Seat, quote: str) -> list[str]:
    return visits.typed_in(seat) if quote else []


def _matching(seat: Seat, *, kind: str = "", status: str = "", tag: str = "") -> EntryQuerySet:
    filters = reading.Filters(None, kind, status, [tag] if tag else [])
    return reading.matching(seat.actor, seat.place.project, filters)


def _get(seat: Seat, ref: str) -> Entry:
    return by_ref(_matching(seat, status=reading.ANY_STATUS), ref, "aisquare context list")


def _listing(entries: list[Entry], closing: Sequence[str] = ()) -> str:
    return framing.frame(framing.MEMORY_TAG, [CAVEAT, *_lines(entries, PAGE_CHARS), *closing])


def _lines(entries: list[Entry], room: int) -> list[str]:
    whole = [(framing.quote(entry.words), cutting.command_for(entry.uid)) for entry in entries]
    bodies = cutting.cut_all(whole, room, LISTED_BYTES)
    return [f"{_head(entry)} {body}" for entry, body in zip(entries, bodies, strict=True)]


def _head(entry: Entry) -> str:
    tags = framing.inline("".join(f" #{tag}" for tag in entry.tags), 100)
    return f"- [{entry.short_id}] ({', '.join(filter(None, [signature(entry), tags]))})"


def _saved(verb: str, entry: Entry, sent: str) -> str:
    lines = [f"{verb}: {entry.uid}, revision {entry.revision}", *_lines([entry], LISTED_BYTES)]
    lines += [framing.flat(warning) for warning in entry.warnings]
    if "[redacted:" in entry.text and "[redacted:" not in sent:
        lines.append("A secret was removed from the text before it was stored.")
    if entry.status == Status.PROPOSED:
        lines.append(f"It applies once a person runs `aisquare context approve {entry.short_id}`.")
    return "\n".join(lines)
