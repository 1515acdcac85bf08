from typing import Any

from django.db import models
from django.utils import timezone

from memory.accounts import viewers
from memory.core import text
from memory.models.entries import Entry


class Revision(viewers.Guarded):
    """An entry as it stood after one change."""

    SEEN = viewers.with_entry("entry")

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    action = models.CharField(max_length=16)
    author = models.CharField(max_length=255)
    session_id = models.CharField(max_length=255, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    attributes = models.JSONField()
    text = models.TextField()

    class Meta:
        ordering = ["entry_id", "number"]
        constraints = [models.UniqueConstraint(fields=["entry", "number"], name="revision_number")]

    def __str__(self) -> str:
        return f"{self.number}: {self.action}"

    @property
    def shown_author(self) -> str:
        return viewers.named(self.author)

    def as_json(self) -> dict[str, Any]:
        return {
            "revision": self.number,
            "action": self.action,
            "author": self.shown_author,
            "session_id": self.session_id or None,
            "created_at": text.timestamp(self.created_at),
            "text": self.text,
            **self.attributes,
        }
