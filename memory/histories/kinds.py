"""What sets an entry of a history apart from a plain entry."""

from collections.abc import Sequence

from memory.access.actors import Actor
from memory.histories import names
from memory.kinds import EntryKind
from memory.models import Entry


class HistoryKind(EntryKind):
    def choose(self, entry: Entry, actor: Actor) -> None:
        entry.tags = names.tagged(entry.tags, actor)

    def normalise(self, entry: Entry) -> None:
        super().normalise(entry)
        entry.keeper = names.in_tags(entry.tags)

    def after_write(self, entries: Sequence[Entry]) -> None:
        """Condense each history that has grown too long."""
        from memory.histories import summaries  # It loads the save path, which few hooks need.

        for entry in {(entry.scope, entry.keeper): entry for entry in entries}.values():
            summaries.after_write(entry)
