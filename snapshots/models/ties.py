"""Defines the link between an entry and the code that it is about."""

import posixpath

from django.db import models

from memory.access import viewers
from memory.models import Entry, Project


class Tie(viewers.Guarded):
    """Links an entry to a file, folder or definition, to notice when that code changes.

    It holds digests of the code as it was, and the result of the last check, but no code.
    """

    SEEN = viewers.with_entry("entry")

    class Watches(models.TextChoices):
        CHANGE = "change", "any change"
        REWRITE = "rewrite", "a rewrite"
        NAME = "name", "that the name is defined"
        FOLDER = "folder", "that the folder is there"

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="ties")
    project = models.ForeignKey(Project, models.PROTECT, db_index=False)
    checkout = models.TextField(help_text="Where it was tied, and is judged for the stored mark.")
    named = models.TextField(blank=True, help_text="As the entry lists it. Empty for a mention.")
    path = models.TextField()
    first_path = models.TextField()
    symbol = models.TextField(blank=True)
    watches = models.CharField(max_length=8, choices=Watches, default=Watches.CHANGE)
    said = models.CharField(max_length=32, help_text="A digest of the entry's words then.")

    taken_at = models.DateTimeField()
    commit = models.CharField(max_length=64, blank=True)
    inode = models.CharField(max_length=40, blank=True)
    digest = models.CharField(max_length=32, blank=True, help_text="Empty until the file exists.")
    sketch = models.BinaryField(default=b"")
    length = models.PositiveIntegerField(default=0)
    lead = models.PositiveIntegerField(default=0)
    # See `snapshots.staleness.additions`. Null where the digest was taken with the comments in.
    baseline = models.JSONField(null=True, blank=True, editable=False)

    checked_at = models.DateTimeField(null=True, blank=True)
    stamp = models.CharField(max_length=128, blank=True)
    content = models.CharField(max_length=32, blank=True)
    reason = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["project", "path"], name="tie_of_path")]

    def __str__(self) -> str:
        return self.label(self.path)

    def label(self, path: str) -> str:
        return f"{path}:{self.symbol}" if self.symbol else path

    @property
    def is_renamed(self) -> bool:
        """Return whether the entry still lists the file under a path that it has moved from."""
        listed = posixpath.normpath(self.named.replace("\\", "/"))
        listed = listed.removeprefix(self.checkout.replace("\\", "/") + "/")
        is_same = listed == self.path or listed.startswith((f"{self.path}:", f"{self.path}#"))
        return bool(self.named) and not is_same
