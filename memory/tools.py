"""The MCP tools for entries. Their docstrings are what the agent reads, and cost it tokens."""

from collections.abc import Sequence
from dataclasses import replace

from memory.access.roles import Capability
from memory.core import frames, truncation
from memory.core.errors import AisquareError
from memory.entries import creation, edits, quotes, selectors
from memory.mcp import calls
from memory.mcp.formatting import CAVEAT, PAGE_CHARS, Limit, Offset, signature
from memory.mcp.registry import ADDS, CHANGES, READS, reword, tool
from memory.models import Entry, Status
from memory.models.entries import EntryQuerySet
from memory.models.lookup import by_ref
from memory.projects import freshness, traffic
from memory.projects.scope import Scope
from memory.search.keywords import search

LISTED_BYTES = 500
RESOURCES_LISTED = 100

reword(
    {
        "`aisquare context list`": "entry_list",
        "Leave out --supersedes": "Leave out supersedes",
        "--quote": "quote",
    }
)


@tool(READS)
def entry_search(query: str, limit: Limit = 10, kind: str = "", tag: str = "") -> str:
    """Find remembered entries by their words, best first."""
    here, filters = (
        calls.current_scope(),
        selectors.EntryFilters(kind=kind, tags=[tag] if tag else []),
    )
    hits = search(
        query, selectors.searched(here.actor, here.place.project, filters), limit, here.place
    )
    traffic.record_lookup(here, "search", (hit.entry for hit in hits))
    return _listing([hit.entry for hit in hits]) if hits else "No entry holds those words."


@tool(READS)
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
    here = calls.current_scope()
    filters = selectors.EntryFilters(
        pool, kind, status, [tag] if tag else [], file=file, since=since
    )
    found = selectors.listed(selectors.matching(here.actor, here.place.project, filters), filters)
    rows = list(found.order_by("-updated_at", "-pk")[offset : offset + limit + 1])
    freshness.look(rows, here.place)
    more = [f"There are more: pass offset={offset + limit}."] if len(rows) > limit else []
    return _listing(rows[:limit], more) if rows else "No such entries. Add one with entry_create."


@tool(ADDS, needs=Capability.WRITE)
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
    here = calls.current_scope()
    draft = creation.EntryDraft(text, pool, kind, title, tags or [], files or [])
    draft = replace(draft, why=why, action=action, outcome=outcome)
    old = find_entry(here, supersedes) if supersedes else None
    actor = quotes.on_users_word(
        here.actor,
        here.place,
        quote or None,
        wording=text,
        target=old,
        sessions=_typed_in(here, quote),
    )
    result = creation.remember(actor, here.place, draft, old)
    return _saved(
        "Remembered" if result.created else "Already remembered",
        result.entry,
        text,
        result.warnings,
    )


@tool(CHANGES, needs=Capability.WRITE)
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
    here = calls.current_scope()
    changes = edits.EntryChanges(text=text, title=title, kind=kind, tags=tags, files=files)
    if changes == edits.EntryChanges():
        raise AisquareError("invalid_value", "Give at least one field to change.")
    entry = find_entry(here, ref)
    actor = quotes.for_edit(
        here.actor, here.place, quote or None, entry, changes, _typed_in(here, quote)
    )
    warnings: list[str] = []
    entry = edits.edit(actor, entry, changes, here.place, revision, warnings=warnings)
    return _saved("Saved", entry, text or entry.text, warnings)


@tool(ADDS, needs=Capability.WRITE)
def entry_verify(ref: str) -> str:
    """Confirm that a stale entry still holds, once you have checked it against the code."""
    here = calls.current_scope()
    warnings: list[str] = []
    entry = edits.verify(here.actor, find_entry(here, ref), here.place, warnings=warnings)
    return _saved("Verified", entry, entry.text, warnings)


@tool(CHANGES, needs=Capability.DELETE)
def entry_delete(ref: str, quote: str = "") -> str:
    """Remove an entry. A person can restore it."""
    here = calls.current_scope()
    entry = find_entry(here, ref)
    actor = quotes.on_users_word(
        here.actor, here.place, quote or None, target=entry, sessions=_typed_in(here, quote)
    )
    entry = edits.remove_or_undo(actor, entry)
    return f"Removed {entry.uid}. `aisquare context restore {entry.short_id}` brings it back."


def offered() -> list[Entry]:
    """Return the entries that are listed as resources. Any other can still be read by its id."""
    entries = selectors.listed(_matching(calls.current_scope()), selectors.EntryFilters()).filter(
        keeper=""
    )
    return list(entries.order_by("-pinned", "-updated_at")[:RESOURCES_LISTED])


def _typed_in(here: Scope, quote: str) -> list[str]:
    return calls.quotable_sessions(here) if quote else []


def _matching(here: Scope, *, kind: str = "", status: str = "", tag: str = "") -> EntryQuerySet:
    filters = selectors.EntryFilters(None, kind, status, [tag] if tag else [])
    return selectors.matching(here.actor, here.place.project, filters)


def find_entry(here: Scope, ref: str) -> Entry:
    """Return the entry with this id, of any status, from the pools that the caller uses."""
    return by_ref(_matching(here, status=selectors.ANY_STATUS), ref, "aisquare context list")


def _listing(entries: list[Entry], closing: Sequence[str] = ()) -> str:
    return frames.frame(frames.MEMORY_TAG, [CAVEAT, *_lines(entries, PAGE_CHARS), *closing])


def _lines(entries: list[Entry], room: int) -> list[str]:
    whole = [(frames.quote(entry.words), truncation.command_for(entry.uid)) for entry in entries]
    bodies = truncation.cut_all(whole, room, LISTED_BYTES)
    return [f"{_head(entry)} {body}" for entry, body in zip(entries, bodies, strict=True)]


def _head(entry: Entry) -> str:
    tags = frames.inline("".join(f" #{tag}" for tag in entry.tags), 100)
    return f"- [{entry.short_id}] ({', '.join(filter(None, [signature(entry), tags]))})"


def _saved(verb: str, entry: Entry, sent: str, warnings: Sequence[str]) -> str:
    lines = [f"{verb}: {entry.uid}, revision {entry.revision}", *_lines([entry], LISTED_BYTES)]
    lines += [frames.flat(warning) for warning in warnings]
    if "[redacted:" in entry.text and "[redacted:" not in sent:
        lines.append("A secret was removed from the text before it was stored.")
    if entry.status == Status.PROPOSED:
        lines.append(f"It applies once a person runs `aisquare context approve {entry.short_id}`.")
    return "\n".join(lines)
