"""The model of an entry's history."""

from typing import Any

from django.db import models
from django.db.models.functions import Cast
from django.db.models.lookups import Contains
from django.utils import timezone

from memory.access import viewers
from memory.models import headings
from memory.models.entries import Entry


def _shared_or_own(viewer: viewers.Viewer) -> models.Q:
    """Filter revisions for a viewer. Those from while an entry was private stay its owner's."""
    # JSON is stored as text on PostgreSQL, where no key of it can be looked up.
    written = Cast("attributes", models.TextField())
    was_private = models.Q(Contains(written, '"local": true')) | Contains(written, '"pool": "user"')
    is_open = ~was_private | models.Q(entry__owner_id=viewer.private_id)
    return viewers.with_entry("entry")(viewer) & is_open


class Revision(viewers.Guarded):
    """An entry as it stood after one change."""

    SEEN = _shared_or_own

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

    @property
    def shown_attributes(self) -> dict[str, Any]:
        """Return the attributes for display. A quote is part of a prompt, so only its user's."""
        shown, viewer = dict(self.attributes), viewers.current()
        if shown.pop("is_warning", False):
            shown["title"] = self.heading
        if viewer and "quote" in shown and viewer.user_id != self.entry.owner_id:
            del shown["quote"]
        return shown

    @property
    def is_warning(self) -> bool:
        return bool(self.attributes.get("is_warning"))

    @property
    def heading(self) -> str:
        return headings.heading(self.attributes.get("title", ""), self.is_warning)

    @property
    def words(self) -> str:
        return Entry.words_of(self.heading, self.text, self.attributes.get("why", ""))
