"""Keeps the credit for an entry's reason when another person signs the entry.

The author's name is written into the reason itself, so that every export and sync carries it.
"""

from collections.abc import Iterable

from memory.access.actors import ActorKind
from memory.core import limits
from memory.models import Entry
from memory.models.entries import TYPED_SOURCES


def credited_why(entry: Entry, signer: str) -> str:
    """Return the entry's reason, naming its author unless that is `signer`. Call before signing."""
    if not (entry.pk and entry.why):
        return entry.why
    writer = _writer_of_why(entry)
    return entry.why if writer in ("", signer) else credit(entry.why, writer)


def credit(why: str, writer: str) -> str:
    return f"(written by {writer}) {why}"[: limits.WHY_CHARS]


def merged_why(entries: Iterable[Entry], signer: str) -> str:
    """Join as many of the entries' reasons as one entry can hold."""
    merged = ""
    for why in dict.fromkeys(credited_why(entry, signer) for entry in entries if entry.why):
        if len(longer := f"{merged}\n{why}".strip()) <= limits.WHY_CHARS:
            merged = longer
    return merged


def _writer_of_why(entry: Entry) -> str:
    """Return who wrote the entry's reason, or "" if no revision has it yet."""
    revisions = entry.revisions.order_by("number").values_list("number", "author", "attributes")
    first = next((row for row in revisions if row[2].get("why") == entry.why), None)
    if first is None:
        return ""
    number, author, _ = first
    # An import's revision names the importer, while the entry names who wrote it.
    if number == 1 and entry.author_kind != ActorKind.PERSON and entry.source not in TYPED_SOURCES:
        author = entry.author
    return entry.writer if author == entry.author != entry.teammate else author
