"""The `Conflict` model, and the queries for open and overridden conflicts."""

import re
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone

from memory.access import viewers
from memory.access.actors import ActorKind
from memory.models.entries import CURRENT, Entry, Kind, Status
from memory.models.prepared import Prepared, Slot

OPEN = Q(resolution="", old__status=Status.ACTIVE, new__status__in=CURRENT)
ORDER_CHARS = 300
_ORDER = re.compile(
    r"(?:(?:we|i|please|always|only|now) ){0,2}(?:use|prefer|avoid|never|always|don['’]t|do not)\s",
    re.IGNORECASE,
)


def is_order(note: str) -> bool:
    """Return whether a note says what to do, rather than how things are."""
    return len(note) <= ORDER_CHARS and bool(_ORDER.match(note))


class Conflict(viewers.Guarded):
    """Two entries that contradict or overlap each other. It stores none of their text."""

    SEEN = viewers.with_entry("old", "new")

    class Clash(models.TextChoices):
        CONTRADICTS = "contradicts"
        OVERLAPS = "overlaps"

    class Resolution(models.TextChoices):
        REPLACE = "replace", "the newer replaced the older"
        MERGE = "merge", "merged"
        SKIP = "skip", "the newer was dropped"
        KEEP = "keep", "both were kept"

    old = models.ForeignKey(Entry, models.CASCADE, related_name="+", db_index=False)
    new = models.ForeignKey(Entry, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=16, choices=Clash)
    # Both entries' fingerprints. A resolution lapses when either text changes.
    basis = models.CharField(max_length=64, editable=False)
    resolution = models.CharField(max_length=8, choices=Resolution, blank=True)
    overridden = models.ForeignKey(
        Entry,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="The side in the user pool, if it gives way in the other side's project only.",
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "memory_conflict"
        constraints = [models.UniqueConstraint(fields=["old", "new"], name="conflict_pair")]

    def __str__(self) -> str:
        return f"{self.new.short_id} {self.kind} {self.old.short_id}"

    @property
    def is_open(self) -> bool:
        both_hold = self.old.status == Status.ACTIVE and self.new.status in CURRENT
        return both_hold and not self.resolution

    @property
    def leader(self) -> Entry:
        """Return the entry that prevails: the newer, unless it is an agent's against a person's
        rule.
        """
        old, new = self.old, self.new
        if new.status != Status.ACTIVE or (new.teammate and old.is_standing and not old.project_id):
            return old
        is_persons_note = (old.kind, old.author_kind) == (Kind.NOTE, ActorKind.PERSON)
        is_firm = old.is_standing or (is_persons_note and is_order(old.text))
        if new.author_kind == ActorKind.PERSON or not is_firm:
            return new
        return old if old.author_kind == ActorKind.PERSON or not new.is_standing else new

    def other(self, entry: Entry) -> Entry:
        return self.old if entry.pk == self.new_id else self.new

    def seen_from(self, entry: Entry) -> dict[str, Any]:
        return {"other": self.other(entry).uid, "kind": self.kind, "leads": self.leader == entry}


def open_conflicts(entry: Entry) -> list[Conflict]:
    """Return the entry's open conflicts, newest first."""
    return _open_for(entry=entry.pk) if entry.disputed else []


@Prepared
def _open_for() -> models.QuerySet[Conflict]:
    either = Q(old=Slot("entry")) | Q(new=Slot("entry"))
    return Conflict.objects.filter(OPEN, either).select_related("old", "new").order_by("-pk")


def overridden_in(project: str | Slot) -> Q:
    """Return a filter for the entries of the user pool that this project has overridden."""
    by_old = Q(old__scope=project, old__status=Status.ACTIVE)
    by_new = Q(new__scope=project, new__status=Status.ACTIVE)
    settled = Conflict.objects.filter(by_old | by_new, overridden__isnull=False)
    return Q(disputed=True, pk__in=settled.values("overridden"))


def is_overridden(entry: Entry, project: str) -> bool:
    if entry.project_id or not entry.disputed:
        return False
    return Entry.objects.filter(overridden_in(project), pk=entry.pk).exists()
