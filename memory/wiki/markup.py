"""Locates the links, headings and tables of a Markdown text by offset, so that edits are exact."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LINE_END = re.compile(r"\r\n?|\n")
_TICKS = re.compile(r"\\[\\`]|`+")
_LINK = re.compile(
    r"\\[\\\[]"
    r"|(?P<embed>!)?(?:\[\[(?P<name>[^\[\]|\r\n\0]{1,1000}+)(?:\|(?P<label>[^\[\]\r\n]{0,1000}+))?\]\]"
    r"|\[(?P<words>[^\[\]\r\n]{0,1000}+)\]\((?:<(?P<spaced>[^<>\r\n\0]{1,1000}+)>"
    r"|(?P<file>(?:[^\s()\[\0]|\([^\s()]{0,100}+\)){1,1000}+))(?: \"[^\"\r\n]{0,500}+\")?\))"
)
_PAGE_FILE = re.compile(r"(?![a-z][a-z0-9+.-]*+:|//)[^#]+\.md(?:#|$)", re.IGNORECASE)


class TextSpan(NamedTuple):
    start: int
    end: int


class MarkdownHeading(NamedTuple):
    level: int
    title: str
    span: TextSpan


class Mention(NamedTuple):
    """Holds one link as it was written. `name` includes any `#heading`."""

    name: str
    label: str
    is_embed: bool
    is_wikilink: bool
    span: TextSpan
    name_span: TextSpan


@dataclass
class MarkdownLayout:
    """Holds the positions of a text's headings, paragraphs and tables."""

    headings: list[MarkdownHeading] = field(default_factory=list)
    paragraphs: list[TextSpan] = field(default_factory=list)
    # The lines of each table: its header, its rule, then its rows.
    tables: list[list[TextSpan]] = field(default_factory=list)


@cache
def _parser() -> "MarkdownIt":
    # Imported here, because a hook that saves no page must not load markdown-it.
    from markdown_it import MarkdownIt

    from memory.exchange.commonmark import with_bounded_tables

    # A footnote would be taken for a link's definition, and the links in it would be lost.
    return with_bounded_tables(MarkdownIt("js-default").disable(["inline", "reference"]))


def layout(body: str) -> MarkdownLayout:
    """Return the layout of a text. Code blocks are left out."""
    starts = [0, *(match.end() for match in _LINE_END.finditer(body)), len(body)]
    found, tokens = MarkdownLayout(), _parser().parse(body)
    for number, token in enumerate(tokens):
        first, last = token.map or (0, 0)
        span = TextSpan(starts[first], starts[last])
        if token.type == "heading_open" and token.level == 0:
            title = " ".join(tokens[number + 1].content.split())
            found.headings.append(MarkdownHeading(int(token.tag[1]), title, span))
        elif token.type in ("paragraph_open", "heading_open"):
            found.paragraphs.append(span)
        elif token.type == "table_open":
            found.tables.append([TextSpan(starts[n], starts[n + 1]) for n in range(first, last)])
    return found


def mentions(body: str, parts: MarkdownLayout | None = None) -> list[Mention]:
    """Return each `[[Title#heading|label]]`, `![[Title]]` and `[label](file.md)` outside code."""
    if "[[" not in body and not ("](" in body and ".md" in body.lower()):
        return []
    parts = parts or layout(body)
    rows = [row for table in parts.tables for row in table]
    spans = sorted([*parts.paragraphs, *(heading.span for heading in parts.headings), *rows])
    return [mention for span in spans for mention in mentions_in(body, span)]


def mentions_in(body: str, span: TextSpan) -> Iterator[Mention]:
    """Yield the links in one span of the text."""
    words = body[span.start : span.end]
    for match in _LINK.finditer(_without_code(words)):
        group = next((name for name in ("name", "spaced", "file") if match[name]), None)
        if group is None:
            continue
        is_wikilink = group == "name"
        # In a table the pipe before a label is escaped.
        name = match[group].removesuffix("\\").strip()
        start = span.start + match.start(group) + match[group].find(name)
        name_span = TextSpan(start, start + len(name))
        if not is_wikilink:
            name = unquote(name) if _PAGE_FILE.match(name) else ""
        if name and not name.startswith("#"):
            label = words[slice(*match.span("label" if is_wikilink else "words"))]
            whole = TextSpan(span.start + match.start(), span.start + match.end())
            yield Mention(name, label, bool(match["embed"]), is_wikilink, whole, name_span)


def _without_code(words: str) -> str:
    """Return the text with each code span overwritten by NULs, so that offsets stay.

    A code span ends at a run of as many backticks as opened it.
    """
    if "`" not in words:
        return words
    runs: defaultdict[int, deque[int]] = defaultdict(deque)
    for run in re.finditer("`+", words):
        runs[len(run[0])].append(run.start())
    pieces, copied, position = [], 0, 0
    while opening := _TICKS.search(words, position):
        position, closings = opening.end(), runs[len(opening[0])]
        if opening[0].startswith("\\"):
            continue
        while closings and closings[0] < position:
            closings.popleft()
        if closings:
            position = closings[0] + len(opening[0])
            pieces += [words[copied : opening.start()], "\0" * (position - opening.start())]
            copied = position
    return "".join([*pieces, words[copied:]])


def can_name(title: str) -> bool:
    """Return whether a wikilink can hold this title unchanged."""
    return not re.search(r"[\[\]|`]|^#|\\$", title)


def spliced(body: str, edits: list[tuple[TextSpan, str]]) -> str:
    """Return the body with each span replaced. `edits` are in order, and do not overlap."""
    pieces, copied = [], 0
    for span, new in edits:
        pieces += [body[copied : span.start], new]
        copied = span.end
    return "".join([*pieces, body[copied:]])


def plain(words: str, shown: Callable[[Mention], str] = lambda m: m.label or m.name) -> str:
    """Return the text as one line, with each link replaced by the words that a reader sees."""
    found = mentions_in(words, TextSpan(0, len(words))) if "[" in words else ()
    return " ".join(spliced(words, [(one.span, shown(one)) for one in found]).split())
