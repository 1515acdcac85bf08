"""Writes entries as Markdown that people can edit, and reads it back without loss.

An entry is a bullet, with its further lines indented. It ends in a trailer: `#tags`, then the other
fields as JSON in an HTML comment. Where that comment lists the tags, a `#word` before it is text.
"""

import json
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from memory.core.errors import AisquareError
from memory.exchange import instructions, managed
from memory.exchange.blocks import MarkdownBlock, MarkdownDocument
from memory.exchange.jsonformat import POOLS, read_fields
from memory.exchange.records import Record

_HEADER = "# aisquare context"
_DEFAULTS = {name: value for name, value in vars(Record("")).items() if name != "text"}
_FIELDS = re.compile(rf'<!--\s*(\{{\s*"(?:{"|".join(_DEFAULTS)})".*)-->', re.DOTALL)
_FIELDS_LINE = re.compile(
    rf' <!-- \{{"(?:{"|".join(_DEFAULTS)})": [^\n]{{0,4000}}\}} -->[ \t]*+$', re.MULTILINE
)
_COMMENT_END = re.compile(r"(?<!\} )-->")
# Text that would read as a task box or a rule after "- " gets a backslash in front.
_NEEDS_ESCAPE = re.compile(r"\\*(?:\[[ xX]\](?:\s|$)|-(?:-|[^\S\n])*+(?:\n|$))")


def dump(records: Iterable[Record]) -> str:
    """Return the records as Markdown: those with no pool, then the user's, then the project's."""
    bullets: dict[str | None, list[str]] = {pool: [] for pool in (None, *POOLS)}
    for record in records:
        bullets[record.pool].append(_bullet(record))
    sections = [_HEADER]
    for pool, items in bullets.items():
        if items:
            sections.append((f"## {pool.title()}\n\n" if pool else "") + "\n".join(items))
    return "\n\n".join(sections) + "\n"


def is_export(text: str) -> bool:
    return text.lstrip().partition("\n")[0].split() == _HEADER.split()


def parse(text: str) -> list[Record]:
    """Read an export, or anyone's notes. Only in an export are there tags, pools and fields."""
    # Lines copied from an export are known by their fields, which may say that an agent wrote them.
    if is_export(text) or _FIELDS_LINE.search(text):
        return _exported(MarkdownDocument(_without_added_comments(text)))
    records: dict[str, Record] = {}
    for record in instructions.split(managed.by_hand(text), least_heading_words=3):
        first = records.setdefault(record.text, record)
        first.title = instructions.both_titles(first.title, record.title)
    return list(records.values())


def _exported(document: MarkdownDocument) -> list[Record]:
    """Read an export. A heading that names no pool becomes the title of the entries under it."""
    records = []
    pool, pool_level, title = None, 0, ""
    for block in _rejoin(document, document.blocks()):
        body = document.text(block)
        if block.kind != "heading":
            records.append(record := _record(body, block, pool))
            record.title = record.title or title
        elif named := _pool_named(body):
            pool, pool_level, title = named, block.level, ""
        else:
            pool = pool if block.level > pool_level else None
            title = "" if is_export(f"# {body}") else body[: instructions.MAX_TITLE]
    return [record for record in records if record.text]


def _without_added_comments(text: str) -> str:
    """Remove comments at the margin. They were added by hand, as an entry's lines are indented."""
    kept, *commented = text.split("\n<!--")
    pieces = [kept]
    for piece in commented:
        # The fields of an entry that it holds end in `} -->`, which does not close it.
        end = _COMMENT_END.search(piece)
        blank = "\n" * (piece.count("\n", 0, end.end()) + 1) if end else ""
        pieces.append(blank + piece[end.end() :] if end else f"\n<!--{piece}")
    return "".join(pieces)


def _bullet(record: Record) -> str:
    text = "\\" + record.text if _NEEDS_ESCAPE.match(record.text) else record.text
    fields = {name: value for name, value in vars(record).items() if value != _DEFAULTS.get(name)}
    for shown in ("text", "tags", "pool"):
        fields.pop(shown, None)
    trailer = [f"#{tag}" for tag in record.tags]
    if _has_trailer(text) or not all(map(_is_tag, trailer)):
        trailer, fields = [], {"tags": record.tags} | fields
    if fields:
        data = json.dumps(fields, ensure_ascii=False)
        data = data.replace("<!--", "\\u003c!--").replace("-->", "--\\u003e")
        trailer.append(f"<!-- {data} -->")
    if trailer:
        # Words after a closing fence or a table row would spoil it in a Markdown viewer.
        text += ("\n" if text.endswith(("```", "~~~", "|")) else " ") + " ".join(trailer)
    first, *rest = text.split("\n")
    return "\n".join([f"- {first}", *(line and f"  {line}" for line in rest)])


def _record(text: str, block: "MarkdownBlock", pool: str | None) -> Record:
    text, late_tags = _take_tags(text)
    text, fields = _take_fields(text, f"The comment of the entry at line {block.start + 1}")
    if "tags" not in fields:
        text, fields["tags"] = _take_tags(text)
    if text.startswith("\\") and _NEEDS_ESCAPE.match(text):
        text = text[1:]
    return Record(**{"pool": pool, **fields, "text": text, "tags": fields["tags"] + late_tags})


def _is_tag(word: str) -> bool:
    """Return True for `#ci`, `#c++` and `#日本語`, but not for `#123` or `#ci.`."""
    name = word[1:]
    return (
        word.startswith("#")
        and any(map(str.isalpha, name))
        and not name.endswith((".", ":"))
        and all(char in "_-+./:" or unicodedata.category(char)[0] in "LMN" for char in name)
    )


def _has_trailer(text: str) -> bool:
    return text.endswith("-->") or any(map(_is_tag, text.rsplit(maxsplit=1)[-1:]))


def _take_tags(text: str) -> tuple[str, list[str]]:
    words = text.split()
    tags = []
    while len(words) > 1 and _is_tag(words[-1]):
        tags.append(words.pop()[1:])
    return (text.rsplit(maxsplit=len(tags))[0], tags[::-1]) if tags else (text, [])


def _take_fields(text: str, place: str) -> tuple[str, dict[str, Any]]:
    comment = _FIELDS.fullmatch(text, max(text.rfind("<!--"), 0))
    if not comment:
        return text, {}
    try:
        data = json.loads(comment[1])
    except (ValueError, RecursionError):
        fix = 'Write it like <!-- {"kind": "rule", "pinned": true} -->, or remove it.'
        raise AisquareError("invalid_file", f"{place} is not valid JSON. {fix}") from None
    return text[: comment.start()].rstrip(), read_fields(data, place)


def _pool_named(heading: str) -> str | None:
    name = heading.strip("*_: ").lower()
    return name if name in POOLS else None


def _rejoin(document: MarkdownDocument, blocks: list[MarkdownBlock]) -> list[MarkdownBlock]:
    """Join the blocks of one entry in an aisquare-cli export, which indents nothing.

    Such an entry runs on to its trailer or to the next bullet.
    """
    joined: list[MarkdownBlock] = []
    unfinished = False
    for block in blocks:
        text = document.text(block)
        inner_heading = block.kind == "heading" and not _pool_named(text)
        if unfinished and (
            block.kind == "paragraph" or (inner_heading and block.start == joined[-1].end)
        ):
            joined[-1].end = block.end
        else:
            joined.append(block)
        unfinished = joined[-1].kind == "bullet" and not _has_trailer(text)
    return joined
