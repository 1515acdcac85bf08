"""Defines what the full-text index of entries can do, and picks the one for the database."""

from collections.abc import Iterable
from typing import Protocol

from django.db.models import QuerySet

from memory import signals
from memory.models import Entry
from memory.search import documents, sqlite, terms
from memory.store.transactions import is_on_postgresql, writing


class EntryIndex(Protocol):
    """The functions that `search.sqlite` and `search.postgresql` both have.

    A search is for entries that hold any of `words`, or a word with one of `beginnings`.
    """

    def index(self, entries: Iterable[Entry]) -> None: ...
    def erase(self, entry_pks: list[int]) -> None: ...
    def clear(self) -> None: ...
    def size(self) -> int: ...

    def best(
        self,
        words: list[str],
        beginnings: list[str],
        among: QuerySet[Entry],
        limit: int,
        table: str = documents.MAIN,
    ) -> dict[int, float]:
        """Return BM25 scores by primary key, best first."""

    def best_of_few(
        self, words: list[str], beginnings: list[str], among: QuerySet[Entry], limit: int
    ) -> list[int]:
        """Return the best primary keys, for a filter that few entries pass."""

    def passing(self, pks: list[int], among: QuerySet[Entry]) -> set[int]:
        """Return those of the primary keys that are in `among`."""

    def totals(self) -> tuple[int, int]:
        """Return the number of entries and of words in the index."""

    def frequencies(self, words: list[str], entries: int) -> dict[str, int]:
        """Return roughly how many of the index's `entries` hold each word."""

    def holders(
        self, weights: dict[str, float], least: float, scopes: list[str], limit: int
    ) -> list[int]:
        """Return active entries whose matching words weigh `least` or more, heaviest first.

        This is far cheaper than BM25. Activity that was logged on purpose comes last, and chatter
        from outside sources is left out.
        """

    def words_of(self, pks: Iterable[int], most_chars: int) -> dict[int, list[str]]:
        """Return each entry's indexed words: the title, the text, then the labels."""


def of_entries() -> EntryIndex:
    """Return the index of entries for the database in use."""
    if not is_on_postgresql():
        return sqlite
    from memory.search import postgresql  # Hooks on SQLite need not load it and its stemmer.

    return postgresql


def best_of_log(words: list[str], among: QuerySet[Entry], limit: int) -> dict[int, float]:
    """Search the automatic activity, where the start of a longer word matches too."""
    if not words or limit <= 0:
        return {}
    beginnings = [terms.beginning(w) for w in words if len(w) > 2 or terms.is_unspaced(w)]
    return of_entries().best(words, beginnings, among, limit, documents.LOG)


def rebuild() -> int:
    """Build the index of entries, and the apps' own, again. Return the number of entries."""
    with writing():
        of_entries().clear()
        of_entries().index(Entry.objects.iterator())
        signals.indexes_rebuilding.send(None)
        return of_entries().size()
