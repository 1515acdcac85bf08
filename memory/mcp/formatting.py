"""The parameter types and the pieces of text that several apps' MCP tools share."""

from typing import Annotated

from pydantic import Field

from memory.core import frames, limits
from memory.entries.selectors import conflict_marks
from memory.models import Entry, Status

Limit = Annotated[int, Field(ge=1, le=100)]
Offset = Annotated[int, Field(ge=0, le=limits.ROWS)]

# Clients cut or refuse a result of more than about 25,000 tokens.
PAGE_CHARS = 20_000
CAVEAT = frames.WHOSE_WORD


def signature(entry: Entry) -> str:
    """Return who wrote an entry and when, with the marks that say how far to trust it."""
    marks = [entry.byline, f"{entry.updated_at:%Y-%m-%d}", entry.kind]
    marks += [frames.inline(mark, 100) for mark in entry.action_marks]
    marks += [*entry.quote_marks, *conflict_marks(entry)]
    if entry.pinned:
        marks.append("pinned")
    if entry.project_id is None:
        marks.append("all projects")
    marks += frames.stale_marks(entry.stale_reason, entry.moved_to)
    if entry.status != Status.ACTIVE:
        marks.append(entry.status)
    return ", ".join(marks)


def paged(opening: list[str], said: str, offset: int) -> str:
    """Return the opening lines and one page of a text, with how to get the next page."""
    end = offset + PAGE_CHARS
    lines = [*opening, f"  > {frames.quote(said[offset:end])}"]
    if end < len(said):
        lines.append(f"It goes on: call entry_get with offset={end}.")
    return frames.frame(frames.MEMORY_TAG, lines)


def whole_entry(entry: Entry, offset: int) -> str:
    """Return an entry's facts, and one page of its text."""
    lines = [CAVEAT, f"{entry.uid} ({signature(entry)}), revision {entry.revision}"]
    facts = {"Title": entry.heading, "Tags": ", ".join(entry.tags), "Files": ", ".join(entry.files)}
    lines += [f"{name}: {frames.flat(value)}" for name, value in facts.items() if value]
    if entry.why:
        lines.append(f"Why: {frames.quote(entry.why)}")
    if entry.successor:
        lines.append(f"Replaced by [{entry.successor.short_id}].")
    return paged(lines, entry.text, offset)
