"""Turns a Markdown file into items: one for a decision record, or else one for each section."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote

from aisquare_site.transfer.connectors import base
from aisquare_site.transfer.importers.base import ImportItem
from memory.core import intake, limits
from memory.exchange import frontmatter, managed, markdown
from memory.exchange.records import Record
from memory.models import Kind, Status
from snapshots.symbols.markdown import headings

PIECE_CHARS = limits.TEXT_CHARS // 2
DEEPEST_SPLIT = 3
STATUS_READ_CHARS = 5_000
# A proposal is active, since a `proposed` entry would wait in the review queue.
STATUSES: dict[str, tuple[str, str]] = {
    **dict.fromkeys(
        ("accepted", "approved", "adopted", "decided", "implemented", "amended", "active", "final"),
        (Kind.DECISION, Status.ACTIVE),
    ),
    **dict.fromkeys(("proposed", "draft", "pending", "deferred"), (Kind.NOTE, Status.ACTIVE)),
    **dict.fromkeys(
        ("superseded", "superceded", "replaced", "deprecated", "obsolete", "rejected", "withdrawn"),
        (Kind.DECISION, Status.SUPERSEDED),
    ),
}

_RECORD_PATH = re.compile(r"(?:^|[/_ -])(?:adrs?|decisions?|rfcs?)(?![a-z])|(?:^|/)\d{3,4}-(?!\d)")
_RECORD_HEADING = re.compile(r"^#{1,3}[ \t]++(?:decision|adr)(?![a-z])", re.I | re.M)
_STATUS_SECTION = re.compile(r"^#{1,6}[ \t]*+status[ \t:#]*+\n((?:(?!#).*+\n?)*+)", re.I | re.M)
_STATUS_LINE = re.compile(r"^[ \t>|*_#+-]*+status[ \t*_]*+[:|](.*)", re.I | re.M)
_STRUCK_OUT = re.compile(r"~~[^~]*+~~")
_REPLACED = re.compile(r"(?:super[sc]eded|replaced)[ \t*_]++by", re.I)
_LINK = re.compile(r"\]\(([^()#\s]++)")


def items(source: str, name: str, shown: str, origin: str) -> list[ImportItem]:
    """Return a file's items. `name` is its path in the folder, and `shown` the path to display."""
    if markdown.is_export(source):
        return []
    document = frontmatter.split(managed.by_hand(source))
    # Redacted whole, so that no cut falls inside a secret.
    body = intake.prose(document.body, "document", most=limits.DOCUMENT_BYTES)
    sections = list(_sections(body))
    first = next((trail[0] for trail, _ in sections if trail), "")
    title = document.string("title") or first or posixpath.basename(name).rpartition(".")[0]
    tags = document.strings("tags")
    status, successor = _status(document, body, shown)
    if status:
        kind, entry_status = STATUSES[status]
        parts = [("", f"{title} ({status})", body)]
        tags = ["adr", status, *tags]
    else:
        kind, entry_status = Kind.NOTE, Status.ACTIVE
        parts = [
            ("\n".join(trail), " › ".join(dict.fromkeys([title, *trail])), words)
            for trail, words in sections
        ]
        tags = ["docs", *tags]
    found, repeats = [], Counter[str]()
    for part, heading, words in parts:
        for piece in _pieces(words):
            repeats[part] += 1
            record = Record(piece, tags, None, kind, heading, files=[shown], status=entry_status)
            record.author = posixpath.basename(origin.removesuffix(name).rstrip("/")) + " folder"
            found.append(base.item(_key(name, part, repeats[part]), origin, record))
    if found and successor:
        found[0].superseded_by = _key(posixpath.join(posixpath.dirname(name), successor))
    return found


def _key(name: str, part: str = "", number: int = 1) -> str:
    return f"{posixpath.normpath(name)}\0{part}\0{number}"


def _sections(body: str) -> Iterator[tuple[list[str], str]]:
    """Yield each section's chain of headings and its text."""
    lines = body.split("\n")
    found = [one for one in headings(body.encode()) if one.depth < DEEPEST_SPLIT]
    starts = [*(one.line - 1 for one in found), len(lines)]
    yield [], "\n".join(lines[: starts[0]])
    trail: list[str] = []
    for heading, (start, end) in zip(found, pairwise(starts), strict=True):
        trail = [*trail[: heading.depth], heading.name]
        is_underlined = not lines[start].lstrip().startswith("#")
        yield trail, "\n".join(lines[start + 1 + is_underlined : end])


def _pieces(words: str) -> Iterator[str]:
    while words := words.strip():
        end = len(words)
        if end > PIECE_CHARS:
            breaks = (
                words.rfind(gap, PIECE_CHARS // 2, PIECE_CHARS) for gap in ("\n\n", "\n", " ")
            )
            end = next((at for at in breaks if at > 0), PIECE_CHARS)
        yield words[:end]
        words = words[end:]


def _status(document: frontmatter.Document, body: str, path: str) -> tuple[str, str]:
    """Return a decision record's status, and the link to the record that replaced it."""
    if not (_RECORD_PATH.search(path.lower()) or _RECORD_HEADING.search(body)):
        return "", ""
    start = body[:STATUS_READ_CHARS]
    found = _STATUS_SECTION.search(start) or _STATUS_LINE.search(start)
    said = _STRUCK_OUT.sub("", document.string("status") or (found[1] if found else ""))
    if replaced := _REPLACED.search(said):
        link = _LINK.search(said, replaced.end())
        return "superseded", unquote(link[1]) if link else ""
    return next((w for w in re.findall(r"[a-z]+", said.lower()) if w in STATUSES), ""), ""
