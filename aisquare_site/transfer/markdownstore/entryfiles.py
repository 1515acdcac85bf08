"""Converts between an entry and its Markdown file. The file changes only when the entry does."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC
from typing import Any

from memory.access.actors import ActorKind
from memory.core import caller, ids, intake
from memory.core.errors import AisquareError
from memory.exchange import bundles, frontmatter, parts
from memory.models import Entry, Kind, Pool, Status
from memory.rules.models import Rule

# The front matter's fields in order, each with the default that is not written.
HEAD: dict[str, Any] = {
    "id": "",
    "kind": Kind.NOTE.value,
    "title": "",
    "created": "",
    "tags": [],
    "files": [],
    "author": "",
    "author_kind": "",
    "status": Status.ACTIVE.value,
    "pool": Pool.PROJECT.value,
    "pinned": False,
    "local": False,
    "why": "",
    "category": "",
    "on_path": [],
    "on_command": [],
    "blocks": False,
    "type": "",
    "aliases": [],
    "links": [],
    "uri": "",
    "path": "",
    "front_matter": "",
}
TEXT, ASSETS = "text", "assets"
DEFAULTS = HEAD | {TEXT: "", ASSETS: ""}
OF_RULE = ("category", "on_path", "on_command", "blocks")
OF_PAGE = ("type", "aliases", "path", "uri", "front_matter")
CHOICES = {
    "kind": Kind.values,
    "pool": Pool.values,
    "status": [status for status in Status.values if status != Status.DELETED],
}
# How many lines of the text only look like git's conflict markers.
QUOTED = "quoted_conflict_markers"
_OURS = {*HEAD, QUOTED}
_CONFLICT = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)
_OPENS_HEAD = re.compile(r"\s*+---[ \t]*+\n")

Fields = dict[str, Any]


@dataclass
class EntryDocument:
    """The contents of one entry's file."""

    fields: Fields
    # Other front matter, which is kept as it is.
    others: Fields = field(default_factory=dict)
    # A skill's files besides SKILL.md, which is the text.
    assets: Sequence[bundles.BundleFile] = ()

    def dump(self) -> str:
        said = {name: self.fields[name] for name in HEAD if self.fields[name] != HEAD[name]}
        said = {"id": self.fields["id"], "kind": self.fields["kind"]} | said | self.others
        if quoted := len(_CONFLICT.findall(self.fields[TEXT])):
            said[QUOTED] = quoted
        return f"{frontmatter.head(said)}{self.fields[TEXT]}\n"

    def take_assets(self, files: Sequence[bundles.BundleFile]) -> None:
        self.assets = sorted(files, key=lambda file: file.path)
        listed = [(f.path, f.executable, hashlib.sha256(f.content).digest()) for f in self.assets]
        self.fields[ASSETS] = hashlib.sha256(repr(listed).encode()).hexdigest() if files else ""


def of(entry: Entry) -> EntryDocument:
    """Return the document for an entry."""
    names = ("tags", "files", "pool", "pinned", "local", "why", TEXT)
    fields = DEFAULTS | {name: getattr(entry, name) for name in names}
    fields |= {"title": entry.packed_title, "kind": str(entry.kind), "status": str(entry.status)}
    fields |= {"id": entry.uid, "created": f"{entry.created_at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"}
    document = EntryDocument(fields)
    if entry.author_kind != ActorKind.PERSON:
        fields |= {"author": entry.author, "author_kind": str(entry.author_kind)}
    if entry.kind == Kind.RULE:
        fields |= {name: getattr(Rule.of(entry), name) for name in OF_RULE}
    elif entry.kind == Kind.PAGE and (page := _part_of(entry)):
        fields |= {name: page[name] for name in OF_PAGE}
        fields["links"] = sorted(f"{link_type} {name}" for link_type, name in page["links"])
    elif entry.kind == Kind.SKILL and (skill := _part_of(entry)):
        files = skill["files"]
        document.take_assets([f for f in files if f.path != bundles.MANIFEST and not f.is_folder])
    return document


def parse(text: str) -> EntryDocument:
    """Parse an entry's file, or raise AisquareError with what is wrong."""
    document = frontmatter.split(text)
    if len(markers := list(_CONFLICT.finditer(text))) > _number(document.string(QUOTED)):
        line = text.count("\n", 0, markers[0].start()) + 1
        raise _invalid_file(f"It has git's conflict markers, from line {line}. Finish the merge.")
    if not document.head and _OPENS_HEAD.match(text):
        raise _invalid_file(
            "Its front matter is damaged. Put `name: value` lines between two `---`."
        )
    said = set(map(str.lower, document.fields))
    fields = DEFAULTS | {name: _value(document, name) for name in HEAD if name in said}
    is_verbatim = fields["kind"] == Kind.PAGE
    fields[TEXT] = document.body.removesuffix("\n") if is_verbatim else document.body.strip()
    if fields["id"] and not ids.is_valid(fields["id"], Entry.ID_TYPE):
        raise _invalid_file("Its id is not one of ours. Put it back, or remove it from a new file.")
    if not (fields[TEXT] or is_verbatim):
        raise _invalid_file("It has no text. Write some, or delete the file.")
    others = {k: v for k, v in document.fields.items() if k.lower() not in _OURS}
    return EntryDocument(fields, others)


def _part_of(entry: Entry) -> Fields | None:
    return parts.of(entry.kind).read([entry]).get(entry.pk)


def _value(document: frontmatter.Document, name: str) -> Any:
    written, default = document.get(name), HEAD[name]
    if not written:
        return default
    if isinstance(default, list):
        items = written if isinstance(written, list) else [written]
        is_unclosed = isinstance(written, str) and written.count("[") > written.count("]")
        if is_unclosed or not all(isinstance(item, str) for item in items):
            raise _invalid_file(f"Its `{name}` is not a list. Write it as `{name}: [one, two]`.")
        return document.strings(name)
    if not isinstance(written, str):
        raise _invalid_file(f"Its `{name}` is not one value. Put it in quotes.")
    if isinstance(default, bool):
        if written.strip().lower() not in (*caller.ON, *caller.OFF):
            raise _invalid_file(f"Its `{name}` is neither true nor false. Write one of these.")
        return document.flag(name)
    if name in CHOICES:
        return intake.choice(written, name, CHOICES[name])
    return written.lower() if name in ("id", "type") else written


def _number(written: str) -> int:
    return int(written) if written.isdecimal() and len(written) < 10 else 0


def _invalid_file(message: str) -> AisquareError:
    return AisquareError("invalid_file", message)
