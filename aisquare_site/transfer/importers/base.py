"""The classes that every import source uses."""

from collections.abc import Callable, Sequence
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
    """The state of one import: its actor, project, path, options and report."""

    actor: Actor
    place: places.Place
    path: Path
    report: ImportReport
    options: ImportOptions = field(default_factory=ImportOptions)
    progress: Progress = unwatched

    @cached_property
    def text(self) -> str:
        """Return the text of the imported file. It is read once for all sources."""
        return self.read(self.path)

    @cached_property
    def json(self) -> Any:
        """Return the imported file's JSON array or object, or None."""
        if self.text.lstrip().startswith(("[", "{", "```")):
            jsonformat.require_few_values(self.text)
        return rows.json_in(jsonformat.unfenced(self.text))

    def read(self, path: Path) -> str:
        return textfiles.read(path, limits.IMPORT_BYTES, may_wait=path == self.path).text


class Detail:
    """The data that an imported entry has in side tables.

    Its `repr` is hashed into stored `Provenance` rows to detect changes in the source, so a
    subclass must keep its name and its fields.
    """

    def prepare(self, entry: Entry) -> None:
        """Prepare the entry before it is saved."""

    def attachments(self) -> Sequence[object]:
        """Return the data that is saved with the entry, such as a skill's files."""
        return ()

    def attach(self, actor: Actor, entry: Entry) -> None:
        """Save the side tables, after every entry has been saved."""


@dataclass(frozen=True)
class PastVersion:
    """An earlier text of an imported entry."""

    text: str
    author: str
    when: datetime | None


@dataclass
class ImportItem:
    """An entry as a source holds it."""

    record: Record
    # The source's key for it, which stays when its text changes. Defaults to the text.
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
    """Imported data other than entries, such as projects or tasks.

    A part is applied after the entries, in their transaction, and adds its own lines to the report.
    A dry run applies it too, with no entry saved, and then rolls back.
    """

    def apply(self, run: ImportRun) -> None: ...


@dataclass
class SourceContents:
    """Everything that a source read from a path."""

    items: list[ImportItem] = field(default_factory=list)
    parts: list[ImportPart] = field(default_factory=list)


@dataclass(frozen=True)
class ImportSource:
    """A format that `import` reads.

    `read` must not write. It reports a bad item with `run.report.skip`, and goes on.
    """

    name: str
    # Completes the sentence "`import` reads …" in error messages.
    title: str
    recognises: Callable[[ImportRun], bool]
    read: Callable[[ImportRun], SourceContents]


def kept_id(theirs: str, kind: str) -> str:
    """Return their id if it has our form, or else an id that is derived from it."""
    for uid in (theirs, f"{kind}_{theirs.lower()}"):
        if ids.is_valid(uid, kind):
            return uid
    return f"{kind}_{provenance.key_of(theirs)[:26]}"
