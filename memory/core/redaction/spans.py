"""Holds what all the searches for secrets share. Each search yields the spans to replace."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

MARKER = "[redacted:"
_JOINS = ("\\", "\\\r")
Span = tuple[int, int, str]
Check = Callable[[str], object]
# Kind, lower-case cue, pattern, and the check that a match must pass.
Shape = tuple[str, str, str, Check]
Finder = Callable[[str], Iterator[Span]]


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile a pattern on first use."""
    return re.compile(pattern, re.ASCII)


def matches(kind: str, pattern: str, check: Check, text: str, cue: str = "") -> Iterator[Span]:
    """Yield each match's `secret` group, or the whole match, if `check` accepts its last group.

    With `cue`, only the lines around it are searched.
    """
    for first, last in _around(cue, text) if cue else [(0, len(text))]:
        for match in compiled(pattern).finditer(text, first, last):
            if check(match[match.lastgroup or 0]):
                yield *match.span("secret" if match.lastgroup == "secret" else 0), kind


def _around(cue: str, text: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of the lines that hold the cue, with lines that a backslash joins on."""
    lower, end = folded_ascii(text), 0
    while (found := lower.find(cue, end)) >= 0:
        start = text.rfind("\n", 0, found)
        while start > end and text.endswith(_JOINS, 0, start):
            start = text.rfind("\n", 0, start)
        end = end_of_line(text, found)
        while end < len(text) and text.endswith(_JOINS, 0, end):
            end = end_of_line(text, end + 1)
        yield start + 1, end


def end_of_line(text: str, position: int) -> int:
    end = text.find("\n", position)
    return end if end >= 0 else len(text)


def folded(text: str) -> str:
    """Return the text in lower case, with every character at its old offset."""
    return text.replace("İ", "i").lower()


def folded_ascii(text: str) -> str:
    """Like `folded` but quicker, with a question mark for each non-ASCII character."""
    return text.encode("ascii", "replace").lower().decode()


def positions(text: str, cues: Iterable[str]) -> Iterator[int]:
    """Yield every offset of each cue, cue by cue."""
    for cue in cues:
        start = -1
        while (start := text.find(cue, start + 1)) >= 0:
            yield start
