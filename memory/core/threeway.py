"""Merges two changes to the same version of something: by field, by list item and by line."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Generic, NamedTuple, TypeVar

from memory.core.iterables import common_start

# Matching is quadratic at worst. A longer stretch between two changes counts as one change.
MAX_LINES = 5_000

Value = TypeVar("Value")


@dataclass(frozen=True)
class Merged(Generic[Value]):
    """Both sides of a merge. Each has every merged change, so they differ only at conflicts."""

    ours: Value
    theirs: Value

    @property
    def is_clean(self) -> bool:
        return self.ours == self.theirs


class _Edit(NamedTuple):
    """Replaces the lines of the base from `start` up to `end`."""

    start: int
    end: int
    lines: tuple[str, ...]
    is_ours: bool


def fields(
    base: Mapping[str, Any],
    ours: Mapping[str, Any],
    theirs: Mapping[str, Any],
    *,
    texts: Collection[str] = (),
) -> Merged[dict[str, Any]]:
    """Merge each field of `ours`: `texts` by line, lists by item, and any other as a whole."""
    merged: dict[str, Merged[Any]] = {}
    for name in ours:
        sides = base[name], ours[name], theirs[name]
        if name in texts:
            merged[name] = text(*sides)
        elif all(isinstance(side, list) for side in sides):
            merged[name] = items(*sides)
        else:
            merged[name] = value(*sides)
    return Merged(
        {name: one.ours for name, one in merged.items()},
        {name: one.theirs for name, one in merged.items()},
    )


def value(base: Value, ours: Value, theirs: Value) -> Merged[Value]:
    """Merge one value: a side that did not change it takes the other side's."""
    return Merged(theirs if ours == base else ours, ours if theirs == base else theirs)


def items(base: list[Value], ours: list[Value], theirs: list[Value]) -> Merged[list[Value]]:
    """Merge lists: keep what either side added, and drop what either side removed."""
    if (whole := value(base, ours, theirs)).is_clean:
        return whole
    kept = [one for one in theirs if one in ours or one not in base]
    kept += [one for one in ours if one not in base and one not in theirs]
    return Merged(kept, kept)


def text(base: str, ours: str, theirs: str) -> Merged[str]:
    """Merge edits to different lines.

    Where both sides add lines at one place, theirs come first.
    """
    if (whole := value(base, ours, theirs)).is_clean:
        return whole
    lines = base.split("\n")
    edits = [*_edits(lines, ours, is_ours=True), *_edits(lines, theirs, is_ours=False)]
    with_ours, with_theirs, done = list[str](), list[str](), 0
    for group in _overlapping(edits):
        start, end = group[0].start, max(edit.end for edit in group)
        region = _resolved(lines, start, end, group)
        with_ours += [*lines[done:start], *region.ours]
        with_theirs += [*lines[done:start], *region.theirs]
        done = end
    return Merged("\n".join(with_ours + lines[done:]), "\n".join(with_theirs + lines[done:]))


def _edits(old: list[str], changed: str, *, is_ours: bool) -> Iterator[_Edit]:
    new = changed.split("\n")
    head = common_start(old, new)
    tail = common_start(old[head:][::-1], new[head:][::-1])
    gone, come = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(gone), len(come)) > MAX_LINES:
        yield _Edit(head, head + len(gone), tuple(come), is_ours)
        return
    for verdict, start, end, first, last in SequenceMatcher(None, gone, come).get_opcodes():
        if verdict != "equal":
            yield _Edit(head + start, head + end, tuple(come[first:last]), is_ours)


def _overlapping(edits: list[_Edit]) -> list[list[_Edit]]:
    groups: list[list[_Edit]] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if groups and any(_meet(earlier, edit) for earlier in groups[-1]):
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return groups


def _meet(first: _Edit, second: _Edit) -> bool:
    if first.end != second.start:
        return first.end > second.start
    adds = first.start == first.end, second.start == second.end
    # A line added beside removed ones may belong to them, as a bullet does to its heading.
    return all(adds) or (any(adds) and not (first.lines and second.lines))


def _resolved(lines: list[str], start: int, end: int, group: list[_Edit]) -> Merged[list[str]]:
    ours = _applied(lines, start, end, [edit for edit in group if edit.is_ours])
    theirs = _applied(lines, start, end, [edit for edit in group if not edit.is_ours])
    if start == end:
        # If one side's addition is the start of the other's, keep it only once. Sharing just a
        # first blank line does not count.
        shared = common_start(ours, theirs)
        is_prefix = shared == min(len(ours), len(theirs))
        ours = theirs = theirs + (ours[shared:] if is_prefix else ours)
    return value(lines[start:end], ours, theirs)


def _applied(lines: list[str], start: int, end: int, edits: list[_Edit]) -> list[str]:
    result = list[str]()
    for edit in edits:
        result += [*lines[start : edit.start], *edit.lines]
        start = edit.end
    return result + lines[start:end]
