"""Finds the headings of a Markdown file."""

import re
from collections.abc import Iterator

from snapshots.symbols.symbol import Symbol, as_signature

# Not markdown-it: it takes 7 times as long on prose, and 10 s against 0.2 s on a list of 1 MB.
FENCE = re.compile(rb" {0,3}(`{3,}+(?![^`]*`)|~{3,})")
HASHED = re.compile(rb" {0,3}(#{1,6})[ \t]")
UNDERLINE = re.compile(rb" {0,3}(=+|-{2,})[ \t]*$")
NOT_A_TITLE = re.compile(rb"\s*$|    |\t| *(?:[-*+] |[>|<]|\d+[.)] |---)")
LINK = re.compile(rb"!?\[([^\[\]]*+)\]\([^()]*+\)")
FRONT_MATTER = re.compile(rb"---\r?\n.*?^(?:---|\.\.\.)\r?$", re.DOTALL | re.MULTILINE)


def headings(source: bytes) -> list[Symbol]:
    """Return the headings as symbols. Each spans its section, up to the next of its rank."""
    found: list[Symbol] = []
    open_sections: list[tuple[int, int]] = []  # the rank, and the place in `found`
    last_line = source.count(b"\n") + (not source.endswith(b"\n"))
    for rank, title, start, line in _titles(source):
        while open_sections and open_sections[-1][0] >= rank:
            _, at = open_sections.pop()
            found[at] = found[at]._replace(end=start, end_line=line - 1)
        name = as_signature(LINK.sub(rb"\1", title[:1_000]))
        qualified = ".".join([*(found[at].name for _, at in open_sections), name])
        span = (start, len(source), line, last_line)
        signature = f"{'#' * rank} {name}"
        found.append(Symbol(name, qualified, "heading", *span, signature, len(open_sections)))
        open_sections.append((rank, len(found) - 1))
    return found


def _titles(source: bytes) -> Iterator[tuple[int, bytes, int, int]]:
    """Yield the rank, text, offset and line of each heading."""
    offset = front.end() if (front := FRONT_MATTER.match(source)) else 0
    fence, above, above_at = b"", b"", 0
    for number, whole in enumerate(source[offset:].split(b"\n"), source.count(b"\n", 0, offset)):
        line, prose = whole.rstrip(), b""
        marker = FENCE.match(line)
        if fence:
            if marker and marker[1].startswith(fence) and marker.end() == len(line):
                fence = b""
        elif marker:
            fence = marker[1]
        elif hashed := HASHED.match(line):
            yield len(hashed[1]), _without_closing(line[hashed.end() :]), offset, number + 1
        elif above and (underline := UNDERLINE.match(line)):
            yield (1 if underline[1].startswith(b"=") else 2), above, above_at, number
        elif not NOT_A_TITLE.match(line):
            prose = line
        above, above_at = prose, offset
        offset += len(whole) + 1


def _without_closing(title: bytes) -> bytes:
    bare = title.rstrip(b"#")
    return bare if bare.endswith((b" ", b"\t")) else title
