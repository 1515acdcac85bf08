from django.db import models
from django.utils import timezone

from memory.access import viewers
from memory.core import ids, limits


class Provenance(viewers.Guarded):
    """What an outside item became here. It holds no text, so it can outlive a purge."""

    key = models.CharField(max_length=32, unique=True, help_text="A digest of the item's identity.")
    source = models.CharField(max_length=limits.NAME_CHARS)
    path = models.TextField(help_text="Where it was last read.")
    uid = models.CharField("became", max_length=30, db_index=True)
    theirs = models.CharField(
        max_length=255, blank=True, help_text="A short digest of each field, as the source had it."
    )
    ours = models.CharField(
        max_length=255,
        blank=True,
        help_text="The same, as it was saved. Empty if it only repeats what was here.",
    )
    imported_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "memory_provenance"

    def __str__(self) -> str:
        return f"{ids.short(self.uid)} from {self.source}"
