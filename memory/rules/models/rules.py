"""The `Rule` model."""

from typing import Any

from django.db import models
from django.db.models import Q

from memory.access import viewers
from memory.core import limits
from memory.models.entries import Entry


class Rule(viewers.Guarded):
    """A rule's category and globs, beside the `Entry` that has its text.

    A plain rule has no row.
    """

    SEEN = viewers.with_entry("entry")

    entry = models.OneToOneField(Entry, models.CASCADE, related_name="rule")
    category = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    on_command = models.JSONField(default=list, blank=True)
    on_path = models.JSONField(default=list, blank=True)
    blocks = models.BooleanField(default=False, help_text="Refuses the call, once enforced.")
    # Whether it has a glob, as a column so that a hook finds such rules by an index.
    acts = models.BooleanField(default=False, editable=False)
    advised_by = models.CharField(
        max_length=150,
        blank=True,
        default="",
        editable=False,
        help_text="The member who gave it its globs, if they may not set policies.",
    )
    accepted = models.BooleanField(
        default=False, editable=False, help_text="This home's user stands behind its globs."
    )

    class Meta:
        db_table = "memory_rule"
        indexes = [models.Index(fields=["entry"], condition=Q(acts=True), name="rule_acting")]

    def __str__(self) -> str:
        return f"rule {self.entry.short_id}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.acts = bool(self.on_command or self.on_path)
        super().save(*args, **kwargs)

    @classmethod
    def of(cls, entry: Entry) -> "Rule":
        """Return the entry's row, or an empty one that is not saved."""
        return getattr(entry, "rule", None) or cls(entry_id=entry.pk)

    @property
    def is_advice(self) -> bool:
        """Return whether it is a teammate's unaccepted rule, which is shown but never blocks."""
        return bool(self.advised_by) and not self.accepted

    @property
    def refuses(self) -> bool:
        return self.blocks and not self.is_advice

    def attributes(self) -> dict[str, Any]:
        """Return what a rule has beyond its entry."""
        return {
            "category": self.category or None,
            "on_command": self.on_command,
            "on_path": self.on_path,
            "blocks": self.blocks,
        }
