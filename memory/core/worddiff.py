"""Compares two texts word by word."""

import re
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from memory.core.iterables import common_start

# Matching is quadratic. Past this many words it compares lines, and past as many lines, nothing.
MAX_COMPARED = 1_000
CONTEXT_CHARS = 300
_WORDS = re.compile(r"\S+ ?|\s")
_LINES = re.compile(r"[^\n]+\n?|\n")


class DiffPiece(NamedTuple):
    tag: Literal["span", "del", "ins"]
    text: str


def pieces(old: str, new: str) -> list[DiffPiece]:
    """Split two texts into unchanged, deleted and inserted pieces."""
    for unit in (_WORDS, _LINES):
        head, gone, come, tail = _without_common_ends(unit.findall(old), unit.findall(new))
        if max(len(gone), len(come)) <= MAX_COMPARED:
            middle = _matched(gone, come)
            break
    else:
        middle = [DiffPiece("del", "".join(gone)), DiffPiece("ins", "".join(come))]
    return [
        piece for piece in (DiffPiece("span", head), *middle, DiffPiece("span", tail)) if piece.text
    ]


def folded(old: str, new: str) -> list[DiffPiece]:
    """Return the `pieces`, with the middle of a long unchanged one left out."""
    return [_folded(piece) for piece in pieces(old, new)]


def _without_common_ends(old: list[str], new: list[str]) -> tuple[str, list[str], list[str], str]:
    start = common_start(old, new)
    end = common_start(old[start:][::-1], new[start:][::-1])
    head, tail = "".join(old[:start]), "".join(old[len(old) - end :])
    return head, old[start : len(old) - end], new[start : len(new) - end], tail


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


def shown(value: object) -> str:
    """Return a field's value in words."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return "none" if value in (None, "") else str(value)
