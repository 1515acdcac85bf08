"""Dividing Markdown into its top-level headings, bullets and paragraphs."""

import re
from dataclasses import dataclass
from typing import Literal

from memory.core import limits
from memory.core.errors import AisquareError

_BULLET = re.compile(r"[ \t]*(?:([-*+]|\d{1,3}[.)])(?:\s+|$)|([•◦▪‣●])\s*)")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s|$|(?<=##)(?=\w))")
_UNDERLINE = re.compile(r" {0,3}(?:(={2,})|-{2,})\s*$")
_RULE = re.compile(r" {0,3}([-*_=])(?:[ \t]*\1){2,}+\s*$")
_FENCE = re.compile(r"\s*(`{3,}+(?=[^`]*$)|~{3,})")
_YAML_LINE = re.compile(r"[\w-]+:(?:\s|$)|[\s#]|- |$")


@dataclass
class Block:
    """Lines `start` up to `end`. `level` is a heading's depth or a bullet's indentation."""

    kind: Literal["heading", "bullet", "paragraph"]
    start: int
    end: int
    level: int = 0
    marker: str = ""


class Document:
    """The top-level blocks of a text. More forgiving than CommonMark, as notes are typed freely."""

    def __init__(self, text: str) -> None:
        if text.count("\n") > limits.IMPORT_LINES:
            message = f"There are over {limits.IMPORT_LINES:,} lines. Split the file."
            raise AisquareError("invalid_file", message)
        self.lines = text.split("\n")
        self._closers = _closers(self.lines)

    def blocks(self) -> list[Block]:
        blocks = []
        at = self._front_matter_end()
        while at < len(self.lines):
            line = self.lines[at]
            if not line.strip() or _RULE.match(line):
                at += 1
                continue
            blocks.append(self._heading(at) or self._passage(at))
            at = blocks[-1].end
        return blocks

    def source(self, start: int, end: int) -> str:
        return "\n".join(self.lines[start:end])

    def text(self, block: Block) -> str:
        """A block without its heading marks, or without its bullet and indentation."""
        first, *rest = self.lines[block.start : block.end]
        if block.kind == "heading":
            title = first.strip().lstrip("#").strip()
            bare = title.rstrip("#")
            return bare.rstrip() if bare.endswith(" ") else title
        if bullet := _BULLET.match(first):
            first, width = first[bullet.end() :], len(bullet[0].expandtabs(4))
            rest = [_dedent(line, width) for line in rest]
        return "\n".join([first, *rest]).strip()

    def _front_matter_end(self) -> int:
        start = next((at for at, line in enumerate(self.lines) if line.strip()), 0)
        if self.lines[start].rstrip() != "---":
            return 0
        has_key = False
        for at, line in enumerate(self.lines[start + 1 :], start + 1):
            if line.rstrip() in ("---", "..."):
                return at + 1 if has_key else 0
            if not _YAML_LINE.match(line) or (line.startswith("- ") and not has_key):
                break
            has_key = has_key or line[:1].isalpha()
        return 0

    def _heading(self, at: int) -> Block | None:
        line = self.lines[at].rstrip()
        if marks := _HEADING.match(line):
            return Block("heading", at, at + 1, len(marks[1]))
        underline = _UNDERLINE.match(self.source(at + 1, at + 2))
        # A sentence above a row of dashes is a note and a separator.
        is_label = len(line) <= 80 and not line.endswith((".", "!", "。"))
        if underline and is_label and not _BULLET.match(line) and at not in self._closers:
            return Block("heading", at, at + 2, 1 if underline[1] else 2)
        return None

    def _passage(self, start: int) -> Block:
        """A bullet or a paragraph, with the lines, code and tables that belong to it."""
        block = Block("paragraph", start, start + 1)
        if bullet := _BULLET.match(self.lines[start]):
            marker = (bullet[1] or bullet[2])[-1]
            block = Block("bullet", start, start + 1, _indent(self.lines[start]), marker)
        fenced_to = -1
        for at in range(start, len(self.lines)):
            line = self.lines[at]
            if not line.strip():
                continue
            if at >= block.end and not self._belongs(block, line, at > block.end, at <= fenced_to):
                break
            block.end = max(block.end, at + 1)
            if at > fenced_to and at in self._closers:
                fenced_to = self._closers[at]
                # A fence inside a bullet may be left open, and its "closer" be another bullet's.
                opens_inside = at == start or _indent(line) > block.level
                if not (bullet and opens_inside and _indent(self.lines[fenced_to]) > block.level):
                    block.end = fenced_to + 1
        return block

    @staticmethod
    def _belongs(block: Block, line: str, after_gap: bool, in_fence: bool) -> bool:
        if block.kind == "bullet" and _indent(line) >= block.level + 2:
            return True
        if _BULLET.match(line) or _RULE.match(line):
            return False
        if _HEADING.match(line):
            return in_fence and not after_gap
        is_code_or_table = _FENCE.match(line) or line.lstrip()[0] == "|" or _indent(line) >= 4
        return in_fence or not after_gap or bool(is_code_or_table)


def _closers(lines: list[str]) -> dict[int, int]:
    """For each line that can open a code fence or an HTML comment, the line that would close it."""
    closers = {}
    comment_end = None
    # Bare fences further down as (length, line), each nearer and shorter than the one before.
    below: dict[str, list[tuple[int, int]]] = {"`": [], "~": []}
    for at in reversed(range(len(lines))):
        line = lines[at]
        if "-->" in line:
            comment_end = at
        if line.startswith("<!--") and comment_end is not None:
            closers[at] = comment_end
        bullet = _BULLET.match(line)
        if fence := _FENCE.match(line, bullet.end() if bullet else 0):
            length, stack = len(fence[1]), below[fence[1][0]]
            if closer := next((to for size, to in reversed(stack) if size >= length), None):
                closers[at] = closer
            if line.strip() == fence[1]:
                while stack and stack[-1][0] <= length:
                    stack.pop()
                stack.append((length, at))
    return closers


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t\xa0"))].expandtabs(4))


def _dedent(line: str, width: int) -> str:
    at = column = 0
    while column < width and line[at : at + 1] in (" ", "\t", "\xa0"):
        column += 4 - column % 4 if line[at] == "\t" else 1
        at += 1
    return line[at:]
