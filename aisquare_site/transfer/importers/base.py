"""The classes that every import source uses."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from aisquare_site.transfer import provenance
from aisquare_site.transfer.importers import rows
from aisquare_site.transfer.importers.report import ImportReport
from memory.access.actors import Actor
from memory.core import ids, limits, textfiles
from memory.core.progress import Progress, unwatched
from memory.exchange import jsonformat
from memory.exchange.records import Record
from memory.models import Entry
from memory.projects import places


@dataclass(frozen=True)
class ImportOptions:
    """What a person may allow a Markdown store to do."""

    prune: bool = False
    trust: bool = False
    force: bool = False


@dataclass
class ImportRun:
    """One import: who asks, where they stand, what they named, and the report so far."""

    actor: Actor
    place: places.Place
    path: Path
    report: ImportReport
    options: ImportOptions = field(default_factory=ImportOptions)
    progress: Progress = unwatched

    @cached_property
    def text(self) -> str:
        """Of the named file, read once, however many sources look at it."""
        return self.read(self.path)

    @cached_property
    def json(self) -> Any:
        """The named file's array or object, if it holds one."""
        if self.text.lstrip().startswith(("[", "{", "```")):
            jsonformat.require_few_values(self.text)
        return rows.json_in(jsonformat.unfenced(self.text))

    def read(self, path: Path) -> str:
        return textfiles.read(path, limits.IMPORT_BYTES, may_wait=path == self.path).text


class Detail:
    """What an entry has in side tables. A change in its `repr` is a change in the source."""

    def dress(self, entry: Entry) -> None:
        """Before the entry is saved."""

    def attach(self, actor: Actor, entry: Entry) -> None:
        """Once every entry is saved."""


@dataclass(frozen=True)
class PastVersion:
    text: str
    author: str
    when: datetime | None


@dataclass
class ImportItem:
    """An entry as a source holds it."""

    record: Record
    # What the source knows it by, even once its text changes. By default, its text.
    key: str = ""
    # An id in our own form, to be kept. It identifies the item in every project.
    uid: str = ""
    # By default, where the import is run.
    place: places.Place | None = None
    updated_at: str = ""
    local: bool = False
    # The entry's `source` (by default the format's name), and the agent's own file that holds it.
    source: str = ""
    origin: str = ""
    # The key of the item that replaced it.
    superseded_by: str = ""
    detail: Detail | None = None
    chatter: bool = False
    # Its earlier texts, oldest first.
    history: list[PastVersion] = field(default_factory=list)


class ImportPart(Protocol):
    """Anything besides entries. It is applied after them, in their transaction, and reports itself.

    A dry run applies it too, though with no entry saved, and then rolls back.
    """

    def apply(self, run: ImportRun) -> None: ...


@dataclass
class SourceContents:
    items: list[ImportItem] = field(default_factory=list)
    parts: list[ImportPart] = field(default_factory=list)


@dataclass(frozen=True)
class ImportSource:
    """`read` writes nothing. It reports a bad item with `run.report.skip`, and goes on."""

    name: str
    # Completes "It reads …".
    title: str
    recognises: Callable[[ImportRun], bool]
    read: Callable[[ImportRun], SourceContents]


def kept_id(theirs: str, kind: str) -> str:
    """An id of our form: the same one if it has that form, and else always the same for it."""
    for uid in (theirs, f"{kind}_{theirs.lower()}"):
        if ids.is_valid(uid, kind):
            return uid
    return f"{kind}_{provenance.key_of(theirs)[:26]}"
