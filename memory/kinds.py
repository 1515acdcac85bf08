"""The registry of entry kinds, through which an app adds behaviour to the entries of its kind.

An app subclasses `EntryKind` and calls `register` in its `AppConfig.ready()`. An entry whose kind
has no app is plain text.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Q

from memory.access.actors import Actor
from memory.core import intake
from memory.models import Entry, Revision
from memory.projects.places import Place


@dataclass
class EntryWrite:
    """An entry that is about to be saved, with what the save needs to know besides."""

    entry: Entry
    # The folder in which it is written.
    place: Place | None = None
    # New data that only its kind understands, such as a skill's files.
    attachments: Sequence[Any] = ()
    # Who made the change, if it comes from another machine. The entry then keeps its times.
    synced_from: str = ""
    # Whether its author confirms that it holds for the code as it is now.
    verified: bool = False
    # Whether it was already compared with the other entries, before the write lock was taken.
    compared: bool = False
    # The entry of which this one is a new copy.
    copy_of: Entry | None = None
    # What the author should be told. The save adds to it.
    warnings: list[str] = field(default_factory=list)


class EntryKind:
    """How the entries of one kind are checked, saved and shown. The defaults suit plain text."""

    # The relations of an entry that `effects` reads, for a list to fetch in advance.
    related: tuple[str, ...] = ()

    def choose(self, entry: Entry, actor: Actor) -> None:
        """Prepare an entry to which `actor` has just given this kind."""

    def normalise(self, entry: Entry) -> None:
        """Check, clean and redact the entry's title, its text and its details."""
        entry.text = intake.prose(entry.text, "text", required=True)
        entry.title = intake.line(entry.title, "title")

    def fingerprint(self, entry: Entry) -> str:
        """Return the digest that tells entries of this kind apart, or "" to go by their text."""
        return ""

    def details(self, entry: Entry) -> dict[str, Any]:
        """Return the fields that this kind keeps beside the entry. Each revision records them."""
        return {}

    def set_details(self, entry: Entry, values: Mapping[str, Any]) -> None:
        """Change some of those fields, without saving them."""

    def restore(self, write: EntryWrite, revision: Revision) -> None:
        """Bring back the rest of a revision, once the entry has that revision's words."""

    def prepare_copy(self, write: EntryWrite, stored: Entry) -> None:
        """Give a new copy the rest of `write.copy_of`. `stored` is that entry before the change."""

    def check_new(self, entry: Entry) -> None:
        """Raise if this entry may not be added by `remember`."""

    def check_change(self, entry: Entry) -> None:
        """Raise if this entry may not be changed or purged."""

    def check_successor(self, entry: Entry, successor: Entry) -> None:
        """Raise if `successor` may not take this entry's place."""

    def hand_on(self, actor: Actor, entry: Entry, successor: Entry) -> None:
        """Give a new entry that took its kind from this one what else belongs to that kind."""

    def is_reserved(self, entry: Entry) -> bool:
        """Return whether only a person may change the entry, even if an agent quotes them."""
        return False

    def is_policy(self, entry: Entry) -> bool:
        """Return whether changing the entry on a team server needs the capability `policy`."""
        return False

    def saving(
        self, actor: Actor, writes: Sequence[EntryWrite], action: str
    ) -> AbstractContextManager[None]:
        """Return a context manager inside which these entries and their revisions are saved."""
        return nullcontext()

    def merging(
        self, actor: Actor, sources: Sequence[Entry], keeper: Entry, **options: Any
    ) -> AbstractContextManager[None]:
        """Return a context manager inside which `keeper` is saved as the merger of `sources`."""
        return nullcontext()

    def after_write(self, entries: Sequence[Entry]) -> None:
        """Tidy up after these entries were remembered, edited or imported, in that transaction."""

    def exported(self, entry: Entry) -> dict[str, Any]:
        """Return the fields that an export holds besides the entry's own."""
        return {}

    def import_fields(self, actor: Actor, entry: Entry, fields: Mapping[str, Any]) -> None:
        """Save the fields that `exported` gave, for an entry that an import has just saved."""

    def announcement(self, entry: Entry) -> str:
        """Return the line that a briefing gives in place of the entry's words, or "" for those."""
        return ""

    def effects(self, entry: Entry, audience: str) -> list[str]:
        """Return sentences that say what the entry does to `audience`, unless it is plain text."""
        return []

    def overview(self, count: int) -> str:
        """Return the line that tells a session about this many entries that it is not sent."""
        return ""

    def search_words(self, entry: Entry) -> str:
        """Return what search finds the entry by, besides its own words."""
        return ""

    def search_fields(self) -> list[str]:
        """Return the lookups from an entry to the columns that `search_words` come from."""
        return []

    def unlisted(self) -> Q:
        """Return a filter for the entries that a list shows only if it is asked for their kind."""
        return Q()


_PLAIN = EntryKind()
_registry: dict[str, EntryKind] = {}


def register(name: str, kind: EntryKind) -> None:
    _registry[name] = kind


def named(name: str) -> EntryKind:
    return _registry.get(name, _PLAIN)


def of(entry: Entry) -> EntryKind:
    return named(entry.kind)


def registered() -> list[EntryKind]:
    return list(_registry.values())


def after_write(entries: Iterable[Entry]) -> None:
    """Call each kind's `after_write` with those of the entries that are its own."""
    by_kind = defaultdict(list)
    for entry in entries:
        by_kind[entry.kind].append(entry)
    for name, own in by_kind.items():
        named(name).after_write(own)
