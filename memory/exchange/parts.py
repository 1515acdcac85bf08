"""Lets sync, imports and exports move the data that an app keeps beside its entries.

That data is an entry's "part", such as a page's links or a skill's files. It travels as a plain
dictionary. An app with such data has a `parts` module, whose `PARTS` is its `EntryParts`.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from django.db.models import Q, QuerySet

from memory import discovery
from memory.access.actors import Actor
from memory.core.errors import AisquareError
from memory.models import Entry

Part = Mapping[str, Any]


class EntryParts:
    """Reads and writes the parts of one kind. The defaults are for a kind that has no app."""

    kind = ""
    # The file that marks a folder as the app's own export.
    export_marker = ""
    # What `context export` tells the user if it leaves some of these entries out.
    left_out_hint = ""

    def left_out(self) -> Q:
        """Return a filter for the entries that `context export` leaves out."""
        return Q(pk__in=[])

    def read(self, entries: Sequence[Entry]) -> dict[int, dict[str, Any]]:
        """Return the stored part of each entry that has one, by the entry's primary key."""
        return {}

    def checked(self, entry: Entry, part: Part) -> dict[str, Any]:
        """Check and clean a part from another machine, and assign it to its unsaved entry."""
        raise _no_app(entry)

    def assign(self, entry: Entry, part: Part) -> None:
        """Set the fields that are saved together with the entry."""
        raise _no_app(entry)

    def replace(self, saved: Sequence[tuple[Entry, Part]]) -> None:
        """Overwrite the remaining fields, once the entries are saved."""

    def add_imported(self, actor: Actor, entry: Entry, part: Part) -> None:
        """Add the remaining fields for a saved entry from another tool, and keep what it has."""

    def follow_pool(self, entry: Entry) -> None:
        """Move the part with an entry whose pool was changed without a revision."""

    def name_of(self, entry: Entry) -> str:
        """Return the name that no other active entry of this kind may have in the pool."""
        return entry.title

    def namesakes(self, entry: Entry, name: str) -> QuerySet[Entry]:
        """Return the other active entries of the entry's pool that have this name."""
        return Entry.objects.none()


@cache
def installed() -> list[EntryParts]:
    """Return the `PARTS` of every installed app that has them."""
    return [module.PARTS for module in discovery.modules("parts")]


def of(kind: str) -> EntryParts:
    """Return what reads and writes the parts of this kind."""
    return next((parts for parts in installed() if parts.kind == kind), EntryParts())


def _no_app(entry: Entry) -> AisquareError:
    message = f"This installation has no app for a {entry.kind}. Use one that has."
    return AisquareError("invalid_state", message)
