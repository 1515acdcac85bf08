"""Defines what the full-text index of turns can do, and picks the one for the database.

It is kept apart from the index of entries, whose scores it would skew.
"""

from collections.abc import Iterable
from typing import Protocol

from django.db.models import QuerySet

from memory.store.transactions import is_on_postgresql
from memory.transcripts.index import postgresql_turns, sqlite_turns
from memory.transcripts.models import Transcript, Turn


class TurnIndex(Protocol):
    """The functions that `sqlite_turns` and `postgresql_turns` both have."""

    def index(self, turns: Iterable[Turn]) -> None: ...

    def remove(self, turns: Iterable[Turn]) -> None: ...

    def scrub(self) -> None:
        """Erase from the disk the words of the turns that were removed."""

    def clear(self) -> None: ...

    def best(self, words: list[str], owner_id: int, project_id: str, limit: int) -> list[int]:
        """Return the turns that hold any of the words, best first."""

    def matches(
        self, beginnings: list[str], needs_all: bool, among: QuerySet[Transcript]
    ) -> list[tuple[int, int, str, float]]:
        """Return the transcript, key, voice and score of each turn with words that start so."""

    def frequencies(self, words: list[str]) -> dict[str, int]:
        """Return how many turns hold each word."""


def backend() -> TurnIndex:
    """Return the index of turns for the database in use."""
    return postgresql_turns if is_on_postgresql() else sqlite_turns


def rebuild() -> None:
    """Index every turn again. Call inside a write."""
    backend().clear()
    backend().index(Turn.objects.iterator())
