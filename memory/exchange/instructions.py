"""Splits notes, or an instruction file such as CLAUDE.md, into entries that stand alone."""

import re
from collections.abc import Iterator

from memory.core import limits
from memory.exchange.blocks import (
    MarkdownBlock,
    MarkdownDocument,
    ends_in_colon,
    is_bold,
    without_comments,
)
from memory.exchange.records import Record

MAX_TEXT = 20_000
MAX_TITLE = 200
# A list under a lead-in is shared out over entries of about this size, to fit a briefing.
_LIST_SIZE = 2_000
# Chinese and Japanese have no spaces, so each character counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_EMPTY = re.compile(r"|\[[ xX]\]|</details>|</div>|<br ?/?>")
# A short line all in bold is a heading, below any written with `#`.
_BOLD_LEVEL, _LONGEST_BOLD = 7, 60
_LONGEST_LABEL, _LABEL_WORDS = 120, 3
_SENTENCE_ENDS = (".", "!", "。", "！")
# A sentence with one of these speaks of the list below it.
_POINTS_DOWN = re.compile(
    r"(?i)\b(?:following|these|below|folgende\w*|suivante?s?|siguientes?|seguintes?)\b|以下|下列|次の"
)


def split(text: str, *, least_heading_words: int = 0) -> list[Record]:
    """Return a record for each top-level bullet or paragraph, titled with its headings.

    A lead-in stays with what it introduces, a checkbox with its item, and comments are left out.
    """
    document = MarkdownDocument(without_comments(text))
    records = []
    path: list[tuple[int, str]] = []
    filled = [
        _as_heading(document, block)
        for block in document.blocks()
        if not _EMPTY.fullmatch(document.text(block))
    ]
    for heading, blocks, next_level in _sections(filled):
        if heading:
            name = document.text(heading)
            name = name[2:-2] if heading.level == _BOLD_LEVEL else name
            parents = [step for step in path if step[0] < heading.level]
            path = [*parents, (heading.level, name)]
            is_empty = not blocks and next_level <= heading.level
            # Some people write a rule as a heading, and no title would carry its words.
            is_empty = is_empty and len(words_of(name)) >= least_heading_words
            if is_empty or not _title(path).endswith(name):
                records += _records(name, _title(parents))
        for label, passage in _passages(document, blocks):
            title = _title([*path, (0, label)] if label else path)
            records += _records(passage if title.endswith(label) else f"{label}: {passage}", title)
    return records


def both_titles(first: str, second: str) -> str:
    """Join the titles of a text that appears under two headings."""
    joined = "; ".join(filter(None, [first, second]))
    return first if second in first.split("; ") or len(joined) > limits.TITLE_CHARS else joined


def as_code(text: str, title: str) -> list[Record]:
    """Return records that hold a non-prose file inside a code fence."""
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    parts = (piece.strip("\n") for piece in pieces(text) if piece.strip())
    return [Record(f"{fence}\n{part}\n{fence}", title=title) for part in parts]


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _as_heading(document: MarkdownDocument, block: MarkdownBlock) -> MarkdownBlock:
    line = document.lines[block.start].strip()
    is_short = block.end == block.start + 1 and len(line) <= _LONGEST_BOLD
    if block.kind != "paragraph" or not (is_short and is_bold(line)):
        return block
    is_statement = ":" in line or "：" in line or line[:-2].endswith(_SENTENCE_ENDS)
    return block if is_statement else MarkdownBlock("heading", block.start, block.end, _BOLD_LEVEL)


def _sections(
    blocks: list[MarkdownBlock],
) -> Iterator[tuple[MarkdownBlock | None, list[MarkdownBlock], int]]:
    """Yield each heading, the blocks directly under it, and the level of the next heading."""
    heading, content = None, list[MarkdownBlock]()
    for block in blocks:
        if block.kind == "heading":
            yield heading, content, block.level
            heading, content = block, []
        else:
            content.append(block)
    yield heading, content, 0


def _title(path: list[tuple[int, str]]) -> str:
    title = " > ".join(name[: MAX_TITLE + 1] for _, name in path)
    return title if len(title) <= MAX_TITLE else title[: MAX_TITLE - 1] + "…"


def _passages(document: MarkdownDocument, blocks: list[MarkdownBlock]) -> Iterator[tuple[str, str]]:
    """Yield each passage with the label of the list that it is in, if any."""
    at, label = 0, ""
    while at < len(blocks):
        start, block = at, blocks[at]
        label = label if block.marker else ""
        while at + 1 < len(blocks) and _introduces(document, blocks[at], blocks[at + 1]):
            at += 1
        at += 1
        if at > start + 1:
            items = [blocks[at - 1]]
            while (
                items[0].marker and at < len(blocks) and blocks[at].marker not in ("", block.marker)
            ):
                items.append(blocks[at])
                at += 1
            yield from ((label, part) for part in _with_lead_in(document, block, items))
        elif at < len(blocks) and blocks[at].marker and _is_label(document, block):
            label = document.text(block).rstrip(":：")
            # It may as well be a note that lacks its full stop.
            if not block.marker and len(words_of(label)) > _LABEL_WORDS:
                yield "", label
        elif at < len(blocks) and blocks[at].marker and _speaks_of_list(document, block):
            items = []
            while at < len(blocks) and blocks[at].marker:
                items.append(blocks[at])
                at += 1
            yield from (("", part) for part in _with_lead_in(document, block, items))
        else:
            yield label, document.text(block)


def _introduces(document: MarkdownDocument, block: MarkdownBlock, following: MarkdownBlock) -> bool:
    is_sibling = block.kind == "bullet" and block.marker == following.marker
    return ends_in_colon(document.lines[block.end - 1]) and not is_sibling


def _is_label(document: MarkdownDocument, block: MarkdownBlock) -> bool:
    """Return whether a block only names the list below it, as "Things to avoid" does."""
    words = document.text(block)
    if "\n" in words or len(words) > _LONGEST_LABEL or words.startswith("@"):
        return False
    if block.marker:
        return ends_in_colon(words)
    return not words.rstrip("*_").endswith(_SENTENCE_ENDS)


def _speaks_of_list(document: MarkdownDocument, block: MarkdownBlock) -> bool:
    """Return whether a paragraph introduces the list below it without a colon."""
    is_attached = bool(document.lines[block.end].strip())
    last = document.lines[block.end - 1][-MAX_TITLE:]
    return not block.marker and (is_attached or bool(_POINTS_DOWN.search(last)))


def _with_lead_in(
    document: MarkdownDocument, opening: MarkdownBlock, items: list[MarkdownBlock]
) -> Iterator[str]:
    """Yield the lead-in with its items. Each part of a long list repeats a short lead-in."""
    lead_in = document.text(opening) + "\n"
    if opening.end < items[0].start:
        lead_in += document.source(opening.end, items[0].start) + "\n"
    start, size = items[0].start, 0
    for item in items:
        size += len(document.source(item.start, item.end))
        if size >= _LIST_SIZE or item is items[-1]:
            yield lead_in + document.source(start, item.end).lstrip("\n")
            start, size = item.end, 0
            if len(lead_in) > _LIST_SIZE:
                lead_in = ""


def _records(text: str, title: str) -> list[Record]:
    return [Record(part, title=title) for piece in pieces(text) if (part := piece.strip())]


def pieces(text: str) -> Iterator[str]:
    """Cut an overlong text at a blank line, or else at a line's end or a space."""
    start = 0
    while len(text) - start > MAX_TEXT:
        limit = start + MAX_TEXT
        cuts = (text.rfind(gap, start + MAX_TEXT // 2, limit) for gap in ("\n\n", "\n", " "))
        end = next((cut for cut in cuts if cut != -1), limit)
        yield text[start:end]
        start = end
    yield text[start:]
