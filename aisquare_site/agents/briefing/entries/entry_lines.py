"""Renders an entry as one line of a briefing, with its author, date and marks."""

from collections.abc import Sequence

from memory import kinds
from memory.core import frames, limits, text, truncation
from memory.core.budget import BriefingItem
from memory.models import Entry, Kind
from memory.rules import precedence

# The columns that a line needs, so that a query may leave out the rest.
SHOWN_FIELDS = (
    *("uid", "project_id", "kind", "status", "pinned", "fingerprint", "disputed"),
    *("author", "author_kind", "teammate", "updated_at", "files", "title", "is_warning", "text"),
    *("action", "why", "outcome", "quote", "owner_id"),
    *("tied_to", "stale_reason"),
    *("origin", "source"),
)


def item(entry: Entry, why: str, max_bytes: int, more: Sequence[str] = ()) -> BriefingItem:
    """Return the entry's line, with its words cut to `max_bytes`. `fit` may lengthen it again."""
    marks = [entry.byline, entry.updated_at.date().isoformat()]
    if entry.kind != Kind.NOTE:
        marks.append(entry.kind)
    marks += [frames.inline(mark, 100) for mark in entry.action_marks]
    marks += [*more, *entry.quote_marks]
    marks += precedence.marks(entry)
    if entry.project_id is None:
        marks.append("all projects")
    marks += [frames.inline(" ".join(entry.files[:3]), 100)] if entry.files else []
    marks += frames.stale_marks(entry.stale_reason, entry.moved_to)
    signature = f"- [{entry.short_id}] ({', '.join(marks)}) "
    words = kinds.of(entry).announcement(entry) or entry.words
    # No hook sends more than this, so the rest need not be quoted.
    body = frames.quote(words[: 2 * limits.BRIEFING_MAX_BYTES])
    whole = BriefingItem(signature + body, entry.uid, why, entry.pool)
    least = text.size(truncation.pointer(whole.command))
    return whole.cut_to(text.size(signature) + max(max_bytes, least) + 1)
