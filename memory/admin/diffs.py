"""Compares an entry's revisions word by word, for its history page."""

from dataclasses import dataclass

from memory.core.worddiff import DiffPiece, folded, shown
from memory.models import Revision


@dataclass(frozen=True)
class RevisionDiff:
    revision: Revision
    attributes: list[tuple[str, str, str]]
    pieces: list[DiffPiece]


def between(before: Revision | None, after: Revision) -> RevisionDiff:
    """Return what changed from one revision to the next."""
    old = before.shown_attributes if before else {}
    attributes = [
        (name, shown(old[name]) if name in old else "", shown(value))
        for name, value in after.shown_attributes.items()
        if value != old.get(name) and (before or value)
    ]
    old_text = before.text if before else ""
    changed = folded(old_text, after.text) if old_text != after.text else []
    return RevisionDiff(after, attributes, changed)


def of_each(newest_first: list[Revision]) -> list[RevisionDiff]:
    """Return the diff of each of an entry's consecutive revisions."""
    last = newest_first[-1]
    earlier = Revision.objects.filter(entry=last.entry_id, number__lt=last.number).last()
    return list(map(between, [*newest_first[1:], earlier], newest_first))
