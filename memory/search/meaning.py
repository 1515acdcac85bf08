"""Defines what search needs of a model that compares meanings. `memory.embeddings` has one."""

from collections.abc import Sequence
from typing import Protocol

from memory.models import Entry


class Similarity(Protocol):
    """How close one text is to each entry in meaning: 0 is unrelated, and 1 the same."""

    def closest(self, least: float, scopes: list[str] | None = None, most: int = 0) -> list[int]:
        """Return the primary keys of entries that are at least this close, closest first."""

    def last_known(self, pk: int) -> float | None:
        """Return an entry's closeness by its latest vector, which may be out of date."""

    def of(self, entry: Entry) -> float | None:
        """Return an entry's closeness, or None if its current revision has no vector."""


class MeaningIndex(Protocol):
    """The vectors of all entries, and the model that made them."""

    def count(self, scopes: list[str]) -> int:
        """Return how many vectors belong to these scopes."""

    def is_fluent(self, text: str) -> bool:
        """Return whether the model knows the text's language well enough to match it alone."""

    def closeness(self, question: str) -> Similarity | None:
        """Compare a question with every entry. Return None if the model cannot read it."""

    def of_passages(self, texts: list[str]) -> Sequence[Similarity]:
        """Compare each short text with every entry."""
