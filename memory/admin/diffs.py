"""Compares an entry's revisions word by word, for its history page."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from memory.models import Revision

# Matching is quadratic. Past this many words it compares lines, and past as many lines, nothing.
MOST_COMPARED = 1_000
CONTEXT_CHARS = 300
_WORDS = re.compile(r"\S+ ?|\s")
_LINES = re.compile(r"[^\n]+\n?|\n")


class DiffPiece(NamedTuple):
    tag: Literal["span", "del", "ins"]
    text: str


@dataclass(frozen=True)
class RevisionDiff:
    revision: Revision
    attributes: list[tuple[str, str, str]]
    pieces: list[DiffPiece]


def between(before: Revision | None, after: Revision) -> RevisionDiff:
    """Return what changed from one revision to the next."""
    old = before.shown_attributes if before else {}
    attributes = [
        (name, _shown(old[name]) if name in old else "", _shown(value))
        for name, value in after.shown_attributes.items()
        if value != old.get(name) and (before or value)
    ]
    old_text = before.text if before else ""
    changed = pieces(old_text, after.text) if old_text != after.text else []
    return RevisionDiff(after, attributes, [_folded(piece) for piece in changed])


def of_each(newest_first: list[Revision]) -> list[RevisionDiff]:
    """Return the diff of each of an entry's consecutive revisions."""
    last = newest_first[-1]
    earlier = Revision.objects.filter(entry=last.entry_id, number__lt=last.number).last()
    return list(map(between, [*newest_first[1:], earlier], newest_first))


def pieces(old: str, new: str) -> list[DiffPiece]:
    """Split two texts into unchanged, deleted and inserted pieces."""
    for unit in (_WORDS, _LINES):
        head, gone, come, tail = _without_common_ends(unit.findall(old), unit.findall(new))
        if max(len(gone), len(come)) <= MOST_COMPARED:
            middle = _matched(gone, come)
            break
    else:
        middle = [DiffPiece("del", "".join(gone)), DiffPiece("ins", "".join(come))]
    return [
        piece for piece in (DiffPiece("span", head), *middle, DiffPiece("span", tail)) if piece.text
    ]


def _without_common_ends(old: list[str], new: list[str]) -> tuple[str, list[str], list[str], str]:
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    head, tail = "".join(old[:start]), "".join(old[len(old) - end :])
    return head, old[start : len(old) - end], new[start : len(new) - end], tail


def _shared(old: list[str], new: list[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


def _matched(old: list[str], new: list[str]) -> list[DiffPiece]:
    found = []
    for verdict, old_from, old_to, new_from, new_to in SequenceMatcher(
        None, old, new
    ).get_opcodes():
        was, now = "".join(old[old_from:old_to]), "".join(new[new_from:new_to])
        found += (
            [DiffPiece("span", now)]
            if verdict == "equal"
            else [DiffPiece("del", was), DiffPiece("ins", now)]
        )
    return found


def _folded(piece: DiffPiece) -> DiffPiece:
    hidden = len(piece.text) - 2 * CONTEXT_CHARS
    if piece.tag != "span" or hidden < CONTEXT_CHARS:
        return piece
    gap = f"\n⋯ {hidden:,} unchanged characters ⋯\n"
    return DiffPiece("span", piece.text[:CONTEXT_CHARS] + gap + piece.text[-CONTEXT_CHARS:])


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (", ".join(value) if isinstance(value, list) else str(value)) or "none"
