"""The classes and helpers that every kind of connector uses."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from aisquare_site.transfer.importers.base import ImportItem
from aisquare_site.transfer.models import Connector
from memory.access.actors import ActorKind
from memory.core import caller, intake, limits
from memory.core.errors import AisquareError
from memory.exchange.records import Record
from memory.models import Entry, Pool
from memory.models.projects import storable
from memory.projects.places import Place

Options = dict[str, str]


@dataclass
class FetchResult:
    """What one fetch read from a source."""

    # Passed to the next fetch. It is saved after the items, and holds none of their text.
    state: dict[str, Any]
    items: list[ImportItem] = field(default_factory=list)
    # The key of everything in the source, or None if this fetch did not see all of it.
    present: Collection[str] | None = None
    # Returns True to keep an entry whose key is not in `present`.
    spares: Callable[[Entry], bool] = lambda entry: False
    warnings: list[str] = field(default_factory=list)
    has_more: bool = False
    # What cut the fetch short. The items so far still count.
    problem: AisquareError | None = None


@dataclass(frozen=True)
class ConnectorKind:
    """A kind of source, with the functions that configure and read it."""

    name: str
    # The options of `connectors add` that it takes.
    options: tuple[str, ...]
    # Checks what the user typed, and returns the target and the options to store.
    configure: Callable[[Place, str | None, Options], tuple[str, Options]]
    # Runs outside any transaction, and writes nothing.
    fetch: Callable[[Connector], FetchResult]


class SourceFailed(AisquareError):
    """The source could not be read. `not_before` is the end of a rate limit, if there is one."""

    def __init__(self, message: str, not_before: datetime | None = None) -> None:
        super().__init__("source_failed", message)
        self.not_before = not_before


def item(key: str, origin: str, record: Record, updated_at: str = "") -> ImportItem:
    """Return an import item of outside text. Overlong titles and names are cut, not refused."""
    record.pool, record.author_kind = Pool.PROJECT, ActorKind.OUTSIDE
    record.title = intake.excerpt(record.title, limits.TITLE_CHARS - 1)
    record.author = intake.excerpt(record.author, limits.NAME_CHARS)
    record.tags = [intake.excerpt(t, limits.NAME_CHARS - 1) for t in record.tags[: limits.TAGS]]
    record.files = [file for file in record.files if len(file) <= limits.PATH_CHARS][: limits.FILES]
    origin = intake.excerpt(origin, limits.PATH_CHARS)
    return ImportItem(record, key, origin=origin, updated_at=updated_at)


def folder_at(typed: str) -> str:
    """Return the real path of the folder that the user typed, or raise AisquareError."""
    folder = Path(os.path.realpath(caller.current().path(typed)))
    if not folder.is_dir():
        raise AisquareError("file_not_found", f"{typed} is not a folder. Name one that is.", typed)
    if storable(folder) != str(folder):
        raise AisquareError("invalid_value", f"The path of {typed} is not UTF-8. Rename it.", typed)
    return str(folder)
