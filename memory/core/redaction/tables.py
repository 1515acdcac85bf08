"""Finds secrets in a table: beside a cell that names one, or under a heading that does."""

from collections.abc import Iterator
from functools import partial

from memory.core.redaction.spans import (
    Finder,
    Span,
    compiled,
    end_of_line,
    folded,
    folded_ascii,
    positions,
)
from memory.core.redaction.values import CODE, is_literal, is_odd, is_random, is_strong

_KEYS = ("secret", "token", "key")
_DELIMITERS = "|│\t;,"
_TRIM = " \r*`\"'"
_LABEL_CHARS = 40


def finders(lower: str, passwords: list[str]) -> Iterator[Finder]:
    """Yield the search if it is worth running. `passwords` come from `prose.names_in`."""
    names = [name for name in passwords if name != "pass"]
    if "|" in lower and " | " in lower:
        names += filter(lower.__contains__, _KEYS)
    if names:
        yield partial(_in_tables, names)


def _in_tables(names: list[str], text: str) -> Iterator[Span]:
    lower, done = (folded_ascii if "".join(names).isascii() else folded)(text), 0
    for found in sorted(positions(lower, names)):
        if found < done:
            continue
        start = text.rfind("\n", 0, found) + 1
        done = end_of_line(text, found)
        first = text[start:done]
        delimiter = next(filter(first.strip().__contains__, _DELIMITERS), "")
        # A list in a sentence or in code has a space after each comma.
        if not delimiter or (delimiter in ",;" and f"{delimiter} " in first):
            continue
        headings = [_kind(cell, names) for cell in first.split(delimiter)]
        if not any(headings):
            continue
        kinds = [""] * len(headings)
        for row, cells in _rows(text, start, delimiter, len(headings)):
            yield from _in_row(row, cells, kinds, names)
            kinds, done = headings, end_of_line(text, row)


def _rows(text: str, start: int, delimiter: str, width: int) -> Iterator[tuple[int, list[str]]]:
    while start < len(text):
        line = text[start : end_of_line(text, start)]
        if len(cells := line.split(delimiter)) == width:
            yield start, cells
        elif not line.strip() or line.strip("-+=─┼├┤ \r"):
            return
        start += len(line) + 1


def _in_row(start: int, cells: list[str], headings: list[str], names: list[str]) -> Iterator[Span]:
    label, is_beside = "", False
    for cell, heading in zip(cells, headings, strict=True):
        value, kind = cell.strip(_TRIM), heading or label
        if kind and _is_secret(value, kind, is_named=bool(heading) or is_beside):
            first = start + cell.index(value)
            yield first, first + len(value), kind
        named = _kind(cell, names)
        label, is_beside = named or label, bool(named)
        start += len(cell) + 1


def _kind(cell: str, names: list[str]) -> str:
    """Return the kind of secret that the cell is a label for, or ""."""
    label = cell.strip(f"{_TRIM}:：").lower()
    if len(label) > _LABEL_CHARS or not label.endswith((*names, "pwd")):
        return ""
    if label.endswith(_KEYS):
        is_other = label.endswith("key") and not compiled(r"api|secret|access|private").search(
            label
        )
        return "" if is_other else "secret"
    return "password"


def _is_secret(value: str, kind: str, *, is_named: bool) -> bool:
    if not compiled(r"[!-~]{6,}").fullmatch(value) or compiled(CODE).match(value):
        return False
    is_secret = is_random if kind == "secret" else is_odd if is_named else is_strong
    return is_literal(value) and is_secret(value)
