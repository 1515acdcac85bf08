"""Building the search indexes again from the rows that they are made of."""

from memory.models import Entry, Turn
from memory.search import sqlite, sqlite_turns
from memory.store.transactions import writing


def rebuild() -> int:
    """Gives the number of entries."""
    with writing():
        sqlite.clear()
        sqlite.index(Entry.objects.iterator())
        sqlite_turns.clear()
        sqlite_turns.index(Turn.objects.iterator())
        return sqlite.size()
