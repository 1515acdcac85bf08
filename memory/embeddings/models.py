"""Defines the stored vector of an entry."""

from django.db import models

from memory.access import viewers
from memory.models.entries import Entry


class Vector(viewers.Guarded):
    """One entry's embedding. Rows are replaced, never changed, so higher ids are newer."""

    SEEN = viewers.with_entry("entry")

    entry = models.OneToOneField(Entry, models.CASCADE, related_name="vector")
    model = models.CharField(max_length=16, db_index=True, help_text="A digest of its files.")
    revision = models.PositiveIntegerField()
    values = models.BinaryField(help_text="16-bit floats; none if the model cannot read the text.")

    class Meta:
        db_table = "memory_vector"

    def __str__(self) -> str:
        return f"vector {self.pk}"
