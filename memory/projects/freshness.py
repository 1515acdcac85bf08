"""Asks whether the code has changed under an entry. The `snapshots` app answers."""

from collections.abc import Iterable, Iterator
from itertools import islice

from memory import signals
from memory.models import Entry
from memory.projects import places

# A stale entry's search score is multiplied by this.
WEIGHT = 0.5
BATCH = 500


def look(
    entries: Iterable[Entry], place: places.Place | None = None, *, hurried: bool = False
) -> None:
    """Mark the entries that are stale in the checkout at `place`, without saving them."""
    if tied := [entry for entry in entries if entry.tied_to]:
        signals.entries_showing.send(Entry, entries=tied, place=place, hurried=hurried)


def looked_at(entries: Iterator[Entry], place: places.Place) -> Iterator[Entry]:
    """Yield the entries as `look` marks them, holding few at a time."""
    while batch := list(islice(entries, BATCH)):
        look(batch, place)
        yield from batch


def catch_up() -> None:
    """Bring the stored marks up to date, for a list that is filtered by them."""
    signals.review_opening.send(Entry)


def weighed(entry: Entry, score: float) -> float:
    """Return a search score, lowered if the entry is stale."""
    return score * WEIGHT if entry.stale_reason else score
