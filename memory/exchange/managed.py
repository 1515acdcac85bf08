"""Finds and replaces the block that `export` keeps in a file that people also write in."""

import re
from collections.abc import Iterator

from memory.core.errors import AisquareError

BEGIN = "<!-- BEGIN aisquare (managed by `aisquare export`: edits here are overwritten) -->"
END = "<!-- END aisquare -->"

_LINE = re.compile(r"[^\r\n]+")
_MARKER = re.compile(r"[ \t]*+<!--[ \t]*+(begin|end)[ \t]++aisquare(?![\w-])", re.IGNORECASE)
# Not markdown-it: a session start reads the block, and that import takes 19 ms of CPU time.
_FENCE = re.compile(r" {0,3}(`{3,}+(?!.*`)|~{3,}+)")


def wrap(lines: list[str]) -> str:
    return "\n".join([BEGIN, *lines, END])


def span(text: str, name: str) -> tuple[int, int] | None:
    """Return the span from the start of the opening marker to the end of the closing one."""
    markers = list(_markers(text)) if "aisquare" in text.lower() else []
    if not markers:
        return None
    if [word for word, _, _ in markers] == ["BEGIN", "END"]:
        return markers[0][1], markers[1][2]
    found = ", ".join(
        f"{word} on line {len((text[:start] + '.').splitlines())}" for word, start, _ in markers[:6]
    )
    message = (
        f"{name} has damaged aisquare markers: {found}. Leave one BEGIN line and one END line "
        "after it, or delete the whole block."
    )
    raise AisquareError("invalid_file", message, name)


def divide(text: str, name: str) -> tuple[str, str]:
    """Return what people wrote, and the block."""
    start, end = span(text, name) or (len(text), len(text))
    return text[:start] + text[end:], text[start:end]


def by_hand(text: str) -> str:
    """Return the text without the block. Damaged markers count as ordinary text."""
    try:
        return divide(text, "")[0]
    except AisquareError:
        return text


def put(text: str, block: str, name: str, newline: str = "\n") -> str:
    """Put the block in the old one's place, or at the end. No other byte changes."""
    block = block.replace("\n", newline)
    if found := span(text, name):
        return text[: found[0]] + block + text[found[1] :]
    if not block:
        return text
    gap = newline * (2 - text.endswith(("\n", "\r"))) if text else ""
    return text + gap + block + newline


def _markers(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield each marker's word and span. One in a closed code fence is only an example."""
    fence, fenced = "", list[tuple[str, int, int]]()
    for line in _LINE.finditer(text):
        if marker := _MARKER.match(line[0]):
            closed = line[0].find("-->")
            end = line.end() if closed < 0 else line.start() + closed + len("-->")
            fenced.append((marker[1].upper(), line.start(), end))
        elif marks := _FENCE.match(line[0]):
            if not fence:
                fence = marks[1]
            elif marks[1].startswith(fence) and line[0].strip() == marks[1]:
                fence, fenced = "", []
        if not fence:
            yield from fenced
            fenced = []
    yield from fenced
