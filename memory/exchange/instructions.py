"""Splits an instruction file, such as CLAUDE.md or AGENTS.md, into entries that stand alone."""

import re
from collections.abc import Iterator

from memory.exchange.blocks import Block, Document
from memory.exchange.records import Record

MAX_TEXT = 20_000
MAX_TITLE = 200
# A list under a lead-in is shared out over entries of about this size, to fit a briefing.
_LIST_SIZE = 2_000
# Chinese and Japanese have no spaces, so each character counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")


def split(text: str) -> list[Record]:
    """One record for each top-level bullet or paragraph, titled with the headings above it."""
    document = Document(text)
    records = []
    path: list[tuple[int, str]] = []
    filled = [block for block in document.blocks() if document.text(block)]
    for heading, blocks, next_level in _sections(filled):
        if heading:
            name = document.text(heading)
            parents = [step for step in path if step[0] < heading.level]
            path = [*parents, (heading.level, name)]
            is_empty = not blocks and next_level <= heading.level
            # Some people write a rule as a heading, and no title would carry its words.
            if is_empty or not _title(path).endswith(name):
                records += _records(name, _title(parents))
        title = _title(path)
        for passage in _passages(document, blocks):
            records += _records(passage, title)
    return records


def as_code(text: str, title: str) -> list[Record]:
    """A file that is not prose, in a fence longer than any that it holds."""
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    parts = (piece.strip("\n") for piece in pieces(text) if piece.strip())
    return [Record(f"{fence}\n{part}\n{fence}", title=title) for part in parts]


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _sections(blocks: list[Block]) -> Iterator[tuple[Block | None, list[Block], int]]:
    """Each heading, the blocks directly under it, and the level of the heading after them."""
    heading, content = None, list[Block]()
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


def _passages(document: Document, blocks: list[Block]) -> Iterator[str]:
    at = 0
    while at < len(blocks):
        start = at
        while at + 1 < len(blocks) and _introduces(document, blocks[at], blocks[at + 1]):
            at += 1
        if at == start:
            yield document.text(blocks[at])
            at += 1
            continue
        first = blocks[at]
        items = [first]
        at += 1
        while first.marker and at < len(blocks) and blocks[at].marker == first.marker:
            items.append(blocks[at])
            at += 1
        yield from _with_lead_in(document, blocks[start], items)


def _introduces(document: Document, block: Block, following: Block) -> bool:
    ends_in_colon = document.lines[block.end - 1].rstrip().rstrip("*_").endswith((":", "："))
    is_sibling = block.kind == "bullet" and block.marker == following.marker
    return ends_in_colon and not is_sibling


def _with_lead_in(document: Document, opening: Block, items: list[Block]) -> Iterator[str]:
    """The lead-in and its items. Each part of a long list repeats it, unless it is long itself."""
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
    """Cuts an overlong text at a blank line, a line's end or a space, whichever it has."""
    start = 0
    while len(text) - start > MAX_TEXT:
        limit = start + MAX_TEXT
        cuts = (text.rfind(gap, start + MAX_TEXT // 2, limit) for gap in ("\n\n", "\n", " "))
        end = next((cut for cut in cuts if cut != -1), limit)
        yield text[start:end]
        start = end
    yield text[start:]
