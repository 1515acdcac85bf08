"""Reads Squad's decision blocks, and the governed memory that its `nap` pastes among them.

Models write most of these files, so headings and fields come in many spellings.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from aisquare_site.transfer.importers.base import ImportItem
from aisquare_site.transfer.importers.rows import SourceRow, json_in, moment, stamp
from memory.access.actors import ActorKind
from memory.core import limits
from memory.core.errors import AisquareError
from memory.core.text import clean, one_line
from memory.exchange import frontmatter, instructions
from memory.exchange.blocks import MarkdownDocument
from memory.exchange.records import Record
from memory.models import Kind, Pool, Status

DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[Tt]\d[\d:.+-]{0,30}(?<=\d)[Zz]?)?|\d{8}[Tt]\d{4,6}[Zz]?")
_FIELD = re.compile(
    r"(?:[-*] )?(?:\*\*|__)(by|author|decided by|date|what|why)[ \t]?(?::[*_]{2}|[*_]{2}:)[ \t]*",
    re.IGNORECASE,
)
_ANY_FIELD = re.compile(r"\*\*[^*\n]{1,40}(?::\*\*|\*\*:)")
_GOVERNED = re.compile(r"^---[ \t]*\n(?=id:[ \t]*\S+[ \t]*\nclass:)", re.MULTILINE | re.IGNORECASE)
_CONTAINER = re.compile(r"(?:[\w-]+ )?decisions(?: archive| log)?|governance|archive")
_BOILERPLATE = re.compile(
    r"no decisions recorded yet|all meaningful changes require team consensus"
    r"|document architectural decisions here|keep history focused on work, decisions focused on"
)
_BY = ("by", "author", "decided by")
_KINDS = {"policy": Kind.RULE, "decision": Kind.DECISION}
_RETIRED = (Status.SUPERSEDED, Status.DELETED)

# The rows of memory/index.json, by id.
Index = dict[str, SourceRow]


@dataclass
class _Block:
    heading: str
    level: int
    lines: list[str] = field(default_factory=list)

    @property
    def is_container(self) -> bool:
        return not self.heading or bool(_CONTAINER.fullmatch(self.heading.lower()))

    @property
    def is_signed(self) -> bool:
        return any(_FIELD.match(line) for line in self.lines[:6])


def index_in(text: str) -> Index:
    if not isinstance(rows := json_in(text), list):
        raise AisquareError("invalid_file", "It is no JSON array, so statuses come from the files.")
    return {row["id"]: row for row in map(SourceRow, rows)}


def items(text: str, index: Index, *, single: bool = False) -> list[ImportItem]:
    """Return a file's items. A `single` file is one decision, unless its headings are dated."""
    before, *pasted = _GOVERNED.split(clean(text))
    pieces, found = (
        [frontmatter.split(before), *(frontmatter.split(f"---\n{p}") for p in pasted)],
        [],
    )
    for piece in pieces:
        blocks = list(_blocks(piece.body, single or bool(piece.get("class"))))
        if piece.get("class"):
            own = [blocks.pop(0)] if blocks else []
            body = "\n".join(line for one in own for line in [one.heading, *one.lines])
            found.append(_governed_item(SourceRow(piece.fields), body, index))
        for block in blocks:
            is_loose = block.is_container and not (block.is_signed or single)
            found += _loose_bullets(block) if is_loose else [_decision_item(block)]
    return [item for item in found if item.record.text]


def signed(by: str, *, person: bool = False) -> dict[str, Any]:
    """Return the author fields for a name as Squad writes it."""
    name = by.partition("(")[0].strip(" *@")[: limits.NAME_CHARS] or "squad"
    return {"author": name, "author_kind": ActorKind.PERSON if person else ActorKind.AGENT}


def _blocks(text: str, single: bool) -> Iterator[_Block]:
    current = _Block("", 0)
    for section, line in _sections(text):
        is_empty = not (current.heading or any(map(str.strip, current.lines)))
        is_sibling = current.is_container or section.level <= current.level or section.is_signed
        if not line:
            current = section
        elif is_empty or DATE.search(section.heading[:200]) or (is_sibling and not single):
            if not is_empty:
                yield current
            current = section
        else:
            current.lines += [line, *section.lines]
    yield current


def _sections(text: str) -> Iterator[tuple[_Block, str]]:
    """Yield each section that has a heading outside code, with the heading's own line."""
    document = MarkdownDocument(text)
    headings = [
        block
        for block in document.blocks()
        if block.kind == "heading" and document.lines[block.start].lstrip().startswith("#")
    ]
    ends = [*(block.start for block in headings), len(document.lines)]
    yield _Block("", 0, document.lines[: ends[0]]), ""
    for block, end in zip(headings, ends[1:], strict=True):
        section = _Block(
            one_line(document.text(block)), block.level, document.lines[block.end : end]
        )
        yield section, document.lines[block.start]


def _loose_bullets(block: _Block) -> list[ImportItem]:
    """Return the bullets directly under a heading such as "Active Decisions"."""
    texts = (record.text for record in instructions.split("\n".join(block.lines)))
    return [
        ImportItem(Record(text, pool=Pool.PROJECT, kind=Kind.DECISION, **signed("")))
        for text in texts
        if not _BOILERPLATE.match(text.lower().lstrip("_*")) and not text.startswith((">", "<!--"))
    ]


def _decision_item(block: _Block) -> ImportItem:
    fields = _fields(block.lines)
    by = next((fields[name] for name in _BY if name in fields), "")
    dated = DATE.search(block.heading[:200])
    title = block.heading.replace(dated[0], "", 1) if dated else block.heading
    title = title.replace("(consolidated)", "").replace("()", "").strip(" :—–-[]")
    is_directive = title.lower().startswith("user directive")
    if is_directive:
        title = title[len("user directive") :].strip(" :—–-")
    text, why = fields["what"] or title or fields["why"], fields["why"]
    if len(why) > limits.WHY_CHARS:
        text, why = f"{text}\n\nWhy: {why}", ""
    when = dated or DATE.search(fields.get("date", ""))
    record = Record(
        text,
        pool=Pool.PROJECT,
        kind=Kind.RULE if is_directive else Kind.DECISION,
        title="" if text.startswith(title) else title[: limits.TITLE_CHARS],
        created_at=stamp(moment(when[0])) if when else "",
        why=why if why != text else "",
        **signed(by, person=is_directive),
    )
    # The heading follows a decision from the inbox to the archive. Directives all have one heading.
    has_name = (title and not is_directive) or (dated and len(dated[0]) > len("2026-01-31"))
    return ImportItem(record, key=f"{block.heading}\n{by}" if has_name else "")


def _fields(lines: list[str]) -> dict[str, str]:
    """Split a decision into fields. Anything but the reason, author and date goes into `what`."""
    found: dict[str, list[str]] = {"what": [], "why": []}
    name = "what"
    for line in lines:
        if (start := _FIELD.match(line)) and not found.get(start[1].lower()):
            name, line = start[1].lower(), line[start.end() :]
            found[name] = []
        elif start and start[1].lower() in ("what", "why"):
            name, line = start[1].lower(), line[start.end() :]
        elif name not in ("what", "why") or _ANY_FIELD.match(line):
            name = "what"
        if line.strip() or found[name]:
            found[name].append(line)
    return {name: _trimmed("\n".join(said)) for name, said in found.items()}


def _governed_item(head: SourceRow, body: str, index: Index) -> ImportItem:
    listed = index.get(head["id"]) or head
    status = listed.word("status")
    if status not in _RETIRED:
        is_shelved = any(word in listed.word("loadGuidance") for word in ("archive", "never"))
        is_lasting = head.word("class") not in ("transient", "forbidden")
        status = Status.ACTIVE if is_lasting and not is_shelved else Status.ARCHIVED
    record = Record(
        _trimmed(body),
        pool=Pool.PROJECT,
        kind=_KINDS.get(head.word("class"), Kind.NOTE),
        title=head["title"],
        status=status,
        created_at=head.stamp("createdAt"),
        **signed(head["author"]),
    )
    return ImportItem(record, key=head["id"], superseded_by=listed["supersededBy"])


def _trimmed(text: str) -> str:
    """Remove the `---` that separates a block from the next."""
    return text.strip().removesuffix("---").strip()
