"""The model that indexes entries by tag."""

from django.db import models

from memory.access import viewers
from memory.models.entries import Entry


class Tag(viewers.Guarded):
    """An index of `Entry.tags`, which SQLite cannot filter inside JSON. Names are case-folded."""

    SEEN = viewers.with_entry("entry")

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="tag_rows")
    name = models.CharField(max_length=255, db_index=True)

    def __str__(self) -> str:
        return self.name
