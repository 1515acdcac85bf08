"""The tools for memory. Their docstrings are what the agent reads, and cost it tokens."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from aisquare_site.agents.briefing import handoff
from aisquare_site.agents.recall import selectors as recalling
from bus import events
from bus.context import BusContext
from bus.models import Event
from memory.core import frames, limits, truncation
from memory.core.errors import AisquareError
from memory.entries import creation, edits, quotes, selectors
from memory.mcp import calls
from memory.models import Entry, Status
from memory.models.entries import EntryQuerySet
from memory.models.lookup import by_ref
from memory.projects import freshness
from memory.rules import precedence, prompt_rules
from memory.search.keywords import search

Limit = Annotated[int, Field(ge=1, le=100)]
Offset = Annotated[int, Field(ge=0, le=limits.ROWS)]

LISTED_BYTES = 500
# Clients cut or refuse a result of more than about 25,000 tokens.
PAGE_CHARS = 20_000
RESOURCES_LISTED = 100
CAVEAT = frames.WHOSE_WORD


def recall(query: str) -> str:
    """Search memory and the team's notes and decisions, by words or a whole question."""
    return frames.frame(frames.MEMORY_TAG, [recalling.recall(calls.ctx(), query).output])


def entry_search(query: str, limit: Limit = 10, kind: str = "", tag: str = "") -> str:
    """Find remembered entries by their words, best first."""
    ctx, filters = calls.ctx(), selectors.EntryFilters(kind=kind, tags=[tag] if tag else [])
    hits = search(
        query, selectors.searched(ctx.actor, ctx.place.project, filters), limit, ctx.place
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
    ctx = calls.ctx()
    filters = selectors.EntryFilters(
        pool, kind, status, [tag] if tag else [], file=file, since=since
    )
    found = selectors.listed(selectors.matching(ctx.actor, ctx.place.project, filters), filters)
    rows = list(found.order_by("-updated_at", "-pk")[offset : offset + limit + 1])
    freshness.look(rows, ctx.place)
    more = [f"There are more: pass offset={offset + limit}."] * (len(rows) > limit)
    return _listing(rows[:limit], more) if rows else "No such entries. Add one with entry_create."


def entry_get(ref: str, offset: Offset = 0) -> str:
    """Read an entry or past session whole. ref is its id, or either end of it."""
    if ref.startswith(f"{Event.ID_TYPE}_"):
        event = events.get(calls.team_seat().bus, ref)
        return _paged([CAVEAT, frames.inline(event.headline)], event.text, offset)
    ctx = calls.ctx()
    try:
        entry = _get(ctx, ref)
    except AisquareError as problem:
        if problem.code == "not_found":
            # Hand-offs and precedents name sessions, and a sandboxed agent cannot run the command.
            with suppress(AisquareError):
                return handoff.on_request(ctx, ref).whole()
        raise
    freshness.look([entry], ctx.place)
    lines = [CAVEAT, f"{entry.uid} ({signature(entry)}), revision {entry.revision}"]
    facts = {"Title": entry.title, "Tags": ", ".join(entry.tags), "Files": ", ".join(entry.files)}
    lines += [f"{name}: {frames.flat(value)}" for name, value in facts.items() if value]
    if entry.why:
        lines.append(f"Why: {frames.quote(entry.why)}")
    if entry.successor:
        lines.append(f"Replaced by [{entry.successor.short_id}].")
    return _paged(lines, entry.text, offset)


def _paged(opening: list[str], said: str, offset: int) -> str:
    end = offset + PAGE_CHARS
    lines = [*opening, f"  > {frames.quote(said[offset:end])}"]
    if end < len(said):
        lines.append(f"It goes on: call entry_get with offset={end}.")
    return frames.frame(frames.MEMORY_TAG, lines)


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
    ctx = calls.ctx()
    draft = creation.EntryDraft(text, pool, kind, title, tags or [], files or [])
    draft = replace(draft, why=why, action=action, outcome=outcome)
    old = _get(ctx, supersedes) if supersedes else None
    actor = quotes.on_users_word(
        ctx.actor,
        ctx.place,
        quote or None,
        wording=text,
        target=old,
        sessions=_typed_in(ctx, quote),
    )
    result = creation.remember(actor, ctx.place, draft, old)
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
    ctx = calls.ctx()
    changes = edits.EntryChanges(text=text, title=title, kind=kind, tags=tags, files=files)
    if changes == edits.EntryChanges():
        raise AisquareError("invalid_value", "Give at least one field to change.")
    entry = _get(ctx, ref)
    actor = quotes.for_edit(
        ctx.actor, ctx.place, quote or None, entry, changes, _typed_in(ctx, quote)
    )
    entry = edits.edit(actor, entry, changes, ctx.place, revision)
    return _saved("Saved", entry, text or entry.text)


def entry_verify(ref: str) -> str:
    """Confirm that a stale entry still holds, once you have checked it against the code."""
    ctx = calls.ctx()
    entry = edits.verify(ctx.actor, _get(ctx, ref), ctx.place)
    return _saved("Verified", entry, entry.text)


def entry_delete(ref: str, quote: str = "") -> str:
    """Remove an entry. A person can restore it."""
    ctx = calls.ctx()
    entry = _get(ctx, ref)
    actor = quotes.on_users_word(
        ctx.actor, ctx.place, quote or None, target=entry, sessions=_typed_in(ctx, quote)
    )
    entry = prompt_rules.remove(actor, entry)
    return f"Removed {entry.uid}. `aisquare context restore {entry.short_id}` brings it back."


def offered() -> list[Entry]:
    """The entries that are listed as resources. Any other can still be read by its id."""
    entries = selectors.listed(_matching(calls.ctx()), selectors.EntryFilters()).filter(keeper="")
    return list(entries.order_by("-pinned", "-updated_at")[:RESOURCES_LISTED])


def signature(entry: Entry) -> str:
    marks = [entry.byline, f"{entry.updated_at:%Y-%m-%d}", entry.kind]
    marks += [frames.inline(mark, 100) for mark in entry.action_marks]
    marks += [*entry.quote_marks, *precedence.marks(entry)]
    marks += ["pinned"] * entry.pinned + ["all projects"] * (entry.project_id is None)
    marks += frames.stale_marks(entry.stale_reason, entry.moved_to)
    return ", ".join(marks + [entry.status] * (entry.status != Status.ACTIVE))


def _typed_in(ctx: BusContext, quote: str) -> list[str]:
    return calls.typed_in(ctx) if quote else []


def _matching(ctx: BusContext, *, kind: str = "", status: str = "", tag: str = "") -> EntryQuerySet:
    filters = selectors.EntryFilters(None, kind, status, [tag] if tag else [])
    return selectors.matching(ctx.actor, ctx.place.project, filters)


def _get(ctx: BusContext, ref: str) -> Entry:
    return by_ref(_matching(ctx, status=selectors.ANY_STATUS), ref, "aisquare context list")


def _listing(entries: list[Entry], closing: Sequence[str] = ()) -> str:
    return frames.frame(frames.MEMORY_TAG, [CAVEAT, *_lines(entries, PAGE_CHARS), *closing])


def _lines(entries: list[Entry], room: int) -> list[str]:
    whole = [(frames.quote(entry.words), truncation.command_for(entry.uid)) for entry in entries]
    bodies = truncation.cut_all(whole, room, LISTED_BYTES)
    return [f"{_head(entry)} {body}" for entry, body in zip(entries, bodies, strict=True)]


def _head(entry: Entry) -> str:
    tags = frames.inline("".join(f" #{tag}" for tag in entry.tags), 100)
    return f"- [{entry.short_id}] ({', '.join(filter(None, [signature(entry), tags]))})"


def _saved(verb: str, entry: Entry, sent: str) -> str:
    lines = [f"{verb}: {entry.uid}, revision {entry.revision}", *_lines([entry], LISTED_BYTES)]
    lines += [frames.flat(warning) for warning in entry.warnings]
    if "[redacted:" in entry.text and "[redacted:" not in sent:
        lines.append("A secret was removed from the text before it was stored.")
    if entry.status == Status.PROPOSED:
        lines.append(f"It applies once a person runs `aisquare context approve {entry.short_id}`.")
    return "\n".join(lines)
