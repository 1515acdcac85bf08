"""Splits Markdown notes into their top-level headings, bullets and paragraphs.

markdown-it finds the blocks. It is slow to import, so no hook may import this module.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from memory.core import limits
from memory.core.errors import AisquareError
from memory.exchange import frontmatter

# Without indented code, a list may start at any indentation. Quotes and tables stay paragraphs.
_PARSER = (
    MarkdownIt("zero", {"maxNesting": 100})
    .enable(["list", "fence", "heading", "lheading", "hr"])
    .disable("inline")
)
# Lines parsed at a time, since the tokens of a whole large file take gigabytes.
_WINDOW = 5_000
_LONGEST_LABEL = 80
# The parser sees this in place of every bullet. The text is read from the original line.
_ITEM = "- x"

_BULLET = re.compile(r"[ \t\xa0]*+(?:([-*+]|\d{1,3}[.)])(?:\s+|$)|([•◦▪‣●])\s*)")
_UNSPACED_HEADING = re.compile(r"^(#{2,6}(?=\w)|#{1,6}(?=\xa0))")
_RULE = re.compile(r" {0,3}([-*_=])(?:[ \t]*\1)++\s*$")
_FENCE = re.compile("```|~~~")
# A link definition that nothing can use, which is how a comment is written in Markdown itself.
_LINK_COMMENT = re.compile(r"""(?m)^\[(?://|comment)\]: *+(?:#|<>) ++[("'].*+\n?""")
_CODE_OR_COMMENT = re.compile(r"\\[\\`<]|(?P<ticks>`++)(?:[^\n]{1,1000}?(?P=ticks))?|<!--")


@dataclass
class MarkdownBlock:
    """The lines from `start` up to `end`. `level` is a heading's depth or a bullet's indent."""

    kind: Literal["heading", "bullet", "paragraph"]
    start: int
    end: int
    level: int = 0
    marker: str = ""


class MarkdownDocument:
    """The top-level blocks of a text. More forgiving than CommonMark, as notes are typed freely."""

    def __init__(self, text: str) -> None:
        if text.count("\n") > limits.IMPORT_LINES:
            message = f"There are over {limits.IMPORT_LINES:,} lines. Split the file."
            raise AisquareError("invalid_file", message)
        self.lines = text.split("\n")
        self._first = frontmatter.split(text).head.count("\n")

    def blocks(self) -> list[MarkdownBlock]:
        """Return the blocks. Code and tables belong to the bullet or paragraph above them."""
        blocks: list[MarkdownBlock] = []
        may_join = False
        for kind, start, end, level in _parse(self.lines, self._first):
            if kind == "heading_open":
                blocks.append(MarkdownBlock("heading", start, end, level))
            elif bullet := kind != "hr" and _BULLET.match(self.lines[start]):
                marker = (bullet[1] or bullet[2])[-1]
                blocks.append(
                    MarkdownBlock("bullet", start, end, _indent(self.lines[start]), marker)
                )
            elif kind != "hr" and may_join and self._continues(blocks[-1], kind, start):
                blocks[-1].end = end
            elif kind != "hr":
                blocks.append(MarkdownBlock("paragraph", start, end))
            may_join = kind not in ("heading_open", "hr")
        return blocks

    def source(self, start: int, end: int) -> str:
        return "\n".join(self.lines[start:end])

    def text(self, block: MarkdownBlock) -> str:
        """Return a block's text without its heading marks, or its bullet and indentation."""
        first, *rest = self.lines[block.start : block.end]
        if block.kind == "heading":
            title = first.strip().lstrip("#").strip()
            bare = title.rstrip("#")
            return bare.rstrip() if bare.endswith(" ") else title
        if bullet := _BULLET.match(first):
            first, width = first[bullet.end() :], len(bullet[0].expandtabs(4))
            rest = [_dedent(line, width) for line in rest]
        return "\n".join([first, *rest]).strip()

    def _continues(self, above: MarkdownBlock, kind: str, start: int) -> bool:
        line = self.lines[start]
        is_code_or_table = kind == "fence" or line.lstrip().startswith("|") or _indent(line) >= 4
        return is_code_or_table or start == above.end


def without_comments(text: str) -> str:
    """Remove the comments, except those inside code and those that are never closed."""
    if "<!--" not in text and not _LINK_COMMENT.search(text):
        return text
    lines, kept, copied = text.split("\n"), list[str](), 0
    code = {n for _, start, end, _ in _parse(lines, 0, fences=True) for n in range(start, end)}
    prose = "\n".join("x" * len(line) if n in code else line for n, line in enumerate(lines))
    as_links = map(re.Match.span, _LINK_COMMENT.finditer(prose))
    for start, end in sorted([*_comments(prose, text), *as_links]):
        kept.append(text[copied:start])
        copied = max(copied, end)
    return "".join([*kept, text[copied:]])


def _comments(prose: str, text: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each comment. `prose` is the text with its code blocks blanked out."""
    at = end = line = gap = 0
    while found := _CODE_OR_COMMENT.search(prose, at):
        start, line = found.start(), text.rfind("\n", at, found.start()) + 1 or line
        at = found.end()
        if found[0] != "<!--":
            continue
        if end < at and (end := text.find("-->", start + 2) + 3) < at:
            return
        gap = gap if gap > start else text.find("\n\n", start) % (len(text) + 1)
        if start - line < _LONGEST_LABEL and not text[line:start].strip():
            # Remove a comment's own lines too, so that the list around it is not split.
            is_alone = text.startswith("\n", end)
            at = end + is_alone
            yield (line if is_alone else start), at
            line = at if is_alone else line
        elif end <= gap:
            at = end
            yield start - (text[start - 1] == " " and not text[end : end + 1].strip()), end


def _parse(
    lines: list[str], first: int, *, fences: bool = False
) -> Iterator[tuple[str, int, int, int]]:
    """Yield the type, lines and heading level of each top-level block, or of every fence."""
    strict, size = list(_at_margin(_strictly(lines, at) for at in range(len(lines)))), _WINDOW
    while first < len(lines):
        # Most of a large file is bullets of one line, which need no parser.
        if strict[first : first + 2] == [_ITEM, _ITEM]:
            if not fences:
                yield ("list_item_open", first, first + 1, 0)
            first += 1
            continue
        tokens = _PARSER.parse("\n".join(strict[first : first + size]))
        tops = [
            token
            for token in tokens
            if token.map and token.level == (token.type == "list_item_open")
            if not token.type.endswith("list_open")
        ]
        # The window's end may have cut its last block, which is then read again with the next.
        stop = size if first + size >= len(lines) or not tops else (tops[-1].map or [0])[0]
        if stop == size and tops and _is_left_open(tops[-1], strict[first:]):
            # One stray fence must not turn the rest of the notes into code.
            stop = (tops[-1].map or [0])[0]
            strict[first + stop :] = (_FENCE.sub("x", line) for line in strict[first + stop :])
        for token in [one for one in tokens if one.type == "fence"] if fences else tops:
            start, end = (first + at for at in token.map or (0, 0))
            while end > start + 1 and not lines[end - 1].strip():
                end -= 1
            if start < first + stop:
                level = int(token.tag[1]) if token.type == "heading_open" else 0
                yield from _divided(lines, token.type, start, end, level)
        first, size = first + stop, _WINDOW if stop else size * 4


def _is_left_open(token: Token, lines: list[str]) -> bool:
    if token.type != "fence" or not token.map:
        return False
    start, end = token.map
    return end == start + 1 or not lines[end - 1].strip().startswith(token.markup)


def _at_margin(lines: Iterable[str]) -> Iterator[str]:
    """Move an indented list to the margin, where each of its items is sure to start one."""
    margin, is_listing = 0, False
    for line in lines:
        indent = _indent(line)
        if line.startswith("- ", indent) and (not is_listing or indent < margin + 2):
            margin, is_listing = indent, True
        elif line and indent <= margin:
            margin, is_listing = 0, False
        yield line[margin:]


def _divided(
    lines: list[str], kind: str, start: int, end: int, level: int
) -> Iterator[tuple[str, int, int, int]]:
    """Split a lead-in such as "Never:" from the list item that CommonMark joins it to."""
    last = lines[end - 1]
    is_lazy = (
        kind == "list_item_open" and end > start + 1 and _indent(last) <= _indent(lines[start])
    )
    if is_lazy and (ends_in_colon(last) or is_bold(last)):
        yield from [(kind, start, end - 1, 0), ("hr", 0, 0, 0), ("paragraph_open", end - 1, end, 0)]
    else:
        yield kind, start, end, level


def _strictly(lines: list[str], at: int) -> str:
    """Rewrite a loosely typed line so that CommonMark reads it as its writer meant."""
    line = lines[at]
    if not line.strip():
        return ""
    if _RULE.match(line) and len(line.strip()) > 1 + (line.strip()[0] in "*_"):
        return line if _is_underline(lines, at) else " " * _indent(line) + "***"
    if not (bullet := _BULLET.match(line)):
        return " " * _indent(line) + _UNSPACED_HEADING.sub(r"\1 ", line).lstrip(" \t\xa0")
    rest = line[bullet.end() :]
    if not _FENCE.match(rest):
        return " " * _indent(line) + _ITEM
    # A fence may open on a bullet's line and go on at the margin.
    below = lines[at + 1] if at + 1 < len(lines) else ""
    is_at_margin = below[:1].strip() and not _BULLET.match(below)
    return rest if is_at_margin else " " * _indent(line) + f"- {rest}"


def _is_underline(lines: list[str], at: int) -> bool:
    """Return whether a row of dashes underlines a heading, and is not a separator."""
    label = lines[at - 1].strip() if at else ""
    above = lines[at - 2].strip() if at > 1 else ""
    stands_alone = not above or above.startswith(("#", "--", "=="))
    is_label = 0 < len(label) <= _LONGEST_LABEL and not label.endswith((".", "!", "。"))
    return is_label and stands_alone and not _BULLET.match(label) and lines[at].strip()[0] in "-="


def ends_in_colon(line: str) -> bool:
    return line.rstrip().rstrip("*_").endswith((":", "："))


def is_bold(line: str) -> bool:
    words = line.strip()
    return (
        len(words) > 4 and words[:2] == words[-2:] in ("**", "__") and words.count(words[:2]) == 2
    )


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t\xa0"))].expandtabs(4))


def _dedent(line: str, width: int) -> str:
    at = column = 0
    while column < width and line[at : at + 1] in (" ", "\t", "\xa0"):
        column += 4 - column % 4 if line[at] == "\t" else 1
        at += 1
    return line[at:]
