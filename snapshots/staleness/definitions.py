"""Finds where in a file a name is defined."""

import difflib
import re
from itertools import islice
from typing import NamedTuple

from snapshots.symbols import symbols_in

# What the parser leaves out or cannot read: a constant, a setting's key, a Makefile's target.
_ASSIGNMENT = re.compile(
    rb"^([ \t]*+)(?:(?:export|const|let|var|static|final)[ \t]++){0,3}"
    rb"[\"']?([A-Za-z_][\w.-]*+)[\"']?[ \t]*+[:?+]?[:=](?!=)",
    re.MULTILINE,
)
_CONTINUED_LINES = 500


class DefinitionSpan(NamedTuple):
    """A definition's qualified name and its byte offsets."""

    qualified: str
    start: int
    end: int
    kind: str = "variable"


def outline(path: str, source: bytes) -> list[DefinitionSpan]:
    """Return every definition that the parser finds."""
    return [
        DefinitionSpan(one.qualified, one.start, one.end, one.kind)
        for one in symbols_in(path, source)
    ]


def find(symbol: str, spans: list[DefinitionSpan], source: bytes) -> list[DefinitionSpan]:
    """Return all definitions of a name, which may be overloaded. `total` fits `Cart.total`."""
    return (
        [span for span in spans if span.qualified == symbol]
        or [span for span in spans if span.qualified.endswith(f".{symbol}")]
        or _assignments(symbol, source)
    )


def text_of(spans: list[DefinitionSpan], source: bytes) -> str:
    """Return the definitions' text, each with its first line's indentation."""
    parts = []
    for span in spans:
        margin = source[source.rfind(b"\n", 0, span.start) + 1 : span.start]
        parts.append(margin * margin.isspace() + source[span.start : span.end])
    return b"\n".join(parts).decode(errors="replace")


def near(symbol: str, spans: list[DefinitionSpan], source: bytes) -> list[str]:
    """Return a few defined names that are like `symbol`, to suggest."""
    names = {match[2].decode(): match[2].decode() for match in _ASSIGNMENT.finditer(source)}
    names |= {span.qualified.rpartition(".")[2]: span.qualified for span in spans}
    close = difflib.get_close_matches(symbol.rpartition(".")[2], names, 5)
    return [names[name] for name in close] or [span.qualified for span in spans[:5]]


def _assignments(name: str, source: bytes) -> list[DefinitionSpan]:
    wanted = name.encode()
    if wanted not in source:
        return []
    matches = (match for match in _ASSIGNMENT.finditer(source) if match[2] == wanted)
    return [
        DefinitionSpan(name, match.start(), _end_of(match, source)) for match in islice(matches, 20)
    ]


def _end_of(match: re.Match[bytes], source: bytes) -> int:
    """Return where an assignment ends: after its indented lines and its closing bracket."""
    found = _rest_of_assignment(len(match[1])).match(source, match.end())
    return found.end() if found else match.end()


def _rest_of_assignment(margin: int) -> re.Pattern[bytes]:
    rest = rb"[^\n]*+(?:\n++(?:[ \t]{%d,}+|[ \t]{%d}(?=[])}]|- ))[^\n]*+){0,%d}"
    return re.compile(rest % (margin + 1, margin, _CONTINUED_LINES))
