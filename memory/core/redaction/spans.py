"""What every search gives: the spans to replace, found by patterns that compile on first use."""

import re
from collections.abc import Callable, Iterator
from functools import cache

MARKER = "[redacted:"
Span = tuple[int, int, str]
Check = Callable[[str], object]
# Kind, lower-case cue, pattern, and the check that a match must pass.
Shape = tuple[str, str, str, Check]
Finder = Callable[[str], Iterator[Span]]


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def matches(kind: str, pattern: str, check: Check, text: str) -> Iterator[Span]:
    """Each match's `secret` group, or the whole match, where `check` accepts its last group."""
    for match in compiled(pattern).finditer(text):
        if check(match[match.lastgroup or 0]):
            yield *match.span("secret" if match.lastgroup == "secret" else 0), kind
