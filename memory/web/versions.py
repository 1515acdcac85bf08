"""The version of the records that a form was drawn from, and the check that they are unchanged.

A form carries a `Version` in its hidden field `seen`. A view wraps its write like this:

    with versions.unchanged(request, entry) as (entry,):
        edits.archive(actor, entry)
"""

import hashlib
import json
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import singledispatch
from typing import Any, TypeVar

from django.core.exceptions import BadRequest, ObjectDoesNotExist
from django.db.models import Model
from django.http import HttpRequest
from django.utils.text import capfirst

from memory.core import stamps, worddiff
from memory.core.errors import AisquareError
from memory.models import Entry, Project
from memory.store.transactions import writing

FIELD = "seen"
Record = TypeVar("Record", bound=Model)


@singledispatch
def state(record: Model) -> dict[str, Any]:
    """Return, by name, what a person relies on when they act on this record.

    An app registers a function in its `versions` module for each model that forms act on. A name
    that starts with "_" is compared, but never shown.
    """
    return {}


@state.register
def _of_entry(entry: Entry) -> dict[str, Any]:
    names = ("text", "title", "why", "kind", "tags", "files", "status", "pool", "pinned", "local")
    return {name: getattr(entry, name) for name in names} | {
        "_version": [entry.revision, entry.stamp]
    }


@state.register
def _of_project(project: Project) -> dict[str, Any]:
    return {"name": project.name, "related repositories": project.linked_repos}


@singledispatch
def changed_at(record: Model) -> float:
    """Return when a record last changed, as a Unix time, or 0 if it does not say."""
    updated_at = getattr(record, "updated_at", None)
    return updated_at.timestamp() if updated_at else 0


@changed_at.register
def _entry_changed_at(entry: Entry) -> float:
    # New globs move only the stamp. One from another machine's clock may lie in the future.
    stamped = stamps.moment(entry.stamp)
    return max(entry.updated_at.timestamp(), stamped / 1e6 if stamped <= stamps.clock() else 0)


@singledispatch
def current(record: Model) -> Any:
    """Read the record again. Register a function for a model whose writers lock its rows."""
    return type(record)._default_manager.get(pk=record.pk)


def reread(record: Record) -> Record:
    """Return the record as it is now. Call it inside the write."""
    try:
        fresh: Record = current(record)
    except ObjectDoesNotExist:
        message = f"This {record._meta.verbose_name} no longer exists."
        raise AisquareError("not_found", message) from None
    return fresh


@dataclass(frozen=True)
class FieldChange:
    """One thing that somebody else changed."""

    label: str
    # Empty if only its name can be shown.
    pieces: list[worddiff.DiffPiece]
    # Whether the person changed the same part.
    clashes: bool = False


@dataclass(frozen=True)
class Version:
    """What a form was drawn from."""

    # By record, a digest of each value of its `state`. A list of long texts thus stays small.
    records: dict[str, dict[str, str]] = field(default_factory=dict)
    # The form's initial values, which are the base of a merge.
    initial: dict[str, Any] = field(default_factory=dict)
    drawn_at: float = field(default_factory=time.time)

    @classmethod
    def of(cls, records: Iterable[Model], initial: dict[str, Any] | None = None) -> "Version":
        digests = {
            key_of(record): {name: digest(value) for name, value in state(record).items()}
            for record in records
        }
        return cls(digests, initial or {})

    @classmethod
    def posted(cls, data: Mapping[str, Any]) -> "Version":
        """Return the version in a form's data. Without one, nothing counts as changed."""
        try:
            sent = cls(**json.loads(data.get(FIELD) or "{}"))
            records = {key: dict(digests) for key, digests in sent.records.items()}
            return cls(records, dict(sent.initial), float(sent.drawn_at))
        except (AttributeError, TypeError, ValueError):
            raise BadRequest("The form's version cannot be read.") from None

    def __str__(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, separators=(",", ":"))

    def changes(self, record: Model) -> list[FieldChange]:
        """Return how the record differs from this version."""
        now, seen = state(record), self.records.get(key_of(record))
        if seen is None:
            # "Select all" also takes rows that were on other pages of the list.
            is_newer = self.records and changed_at(record) > self.drawn_at
            return [FieldChange("Other details", [])] if is_newer else []
        changed = [name for name, value in now.items() if seen.get(name) != digest(value)]
        shown = [
            FieldChange(capfirst(name), [worddiff.DiffPiece("ins", worddiff.shown(now[name]))])
            for name in changed
            if not name.startswith("_")
        ]
        return [FieldChange("Other details", [])] if changed and not shown else shown

    def require(self, records: Iterable[Model]) -> None:
        """Raise Changed if one of the records differs from this version."""
        records = list(records)
        if changed := [(record, found) for record in records if (found := self.changes(record))]:
            raise Changed(changed, Version.of(records))


class Changed(Exception):
    """A record changed after its form was drawn. `FormMiddleware` shows how."""

    def __init__(self, changed: list[tuple[Model, list[FieldChange]]], version: Version) -> None:
        self.changed, self.version = changed, version
        # It names fields and no values: messages are kept in the session, which a purge misses.
        said = (
            f"{name_of(record)} was changed meanwhile "
            f"({', '.join(change.label.lower() for change in changes)})."
            for record, changes in changed
        )
        self.message = f"{' '.join(said)} Read it, then try again."
        super().__init__(self.message)


def require_unchanged(request: HttpRequest, records: Iterable[Record]) -> list[Record]:
    """Read the records again and return them. Raise Changed if the form showed other versions."""
    fresh = [reread(record) for record in records]
    Version.posted(request.POST).require(fresh)
    return fresh


@contextmanager
def unchanged(request: HttpRequest, *records: Record) -> Iterator[list[Record]]:
    """Open a write, and yield the records as `require_unchanged` returns them."""
    with writing():
        yield require_unchanged(request, records)


def key_of(record: Model) -> str:
    return f"{record._meta.label_lower}:{record.pk}"


def name_of(record: Model) -> str:
    """Return a name that quotes none of the record's text."""
    noun, short_id = str(record._meta.verbose_name), getattr(record, "short_id", "")
    return f"{capfirst(noun)} {short_id}" if short_id else f"The {noun}"


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]
