"""The models that record where imported entries came from, and which sources are followed."""

from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils import timezone

from memory.access import viewers
from memory.access.actors import ActorKind
from memory.background import runfiles
from memory.core import ids, limits
from memory.models.entries import Entry, Status
from memory.models.projects import Project

COUNTED = ("created", "updated", "retired", "returned")


class Provenance(viewers.Guarded):
    """Links an imported item to what it became. It holds no text, so it can outlive a purge."""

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


class Connector(viewers.Guarded):
    """An outside source that a project's memory follows, and how its last run went."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, db_index=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="connectors", db_index=False)
    name = models.CharField(max_length=limits.NAME_CHARS)
    kind = models.CharField(max_length=16)
    target = models.TextField()
    options = models.JSONField(default=dict, blank=True)
    profile = models.CharField(max_length=limits.NAME_CHARS, help_text="Whose redaction applies.")
    every = models.DurationField()
    next_run_at = models.DateTimeField(db_index=True)
    not_before = models.DateTimeField(null=True, blank=True, help_text="A rate limit's end.")
    in_run = models.BooleanField(default=False)
    last_run_at = models.DateTimeField(null=True, blank=True)
    last_success_at = models.DateTimeField(null=True, blank=True)
    failures = models.PositiveIntegerField(default=0, help_text="In a row.")
    error = models.TextField(blank=True)
    warnings = models.JSONField(default=list, blank=True)
    counts = models.JSONField(default=dict, blank=True)
    state = models.JSONField(default=dict, blank=True, help_text="Where its kind left off.")

    class Meta:
        db_table = "memory_connector"
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="connector_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def source(self) -> str:
        return f"connector:{self.kind}"

    @property
    def identity(self) -> str:
        """Return what it follows, for which project. This survives removing and adding it again."""
        target = self.options.get("added_as", self.target)
        return " ".join(filter(None, [self.options.get("api_url"), target, self.project_id]))

    def follow(self, old_root: str, new_root: str) -> None:
        """Update the target after the project's folder has moved, keeping the identity."""
        if Path(self.target).is_relative_to(old_root):
            self.options = {"added_as": self.target} | self.options
            self.target = str(new_root / Path(self.target).relative_to(old_root))
            self.state, self.next_run_at = {}, timezone.now()
            self.save(update_fields=["options", "target", "state", "next_run_at"])

    @property
    def lock(self) -> str:
        """Return the name of the lock that a run holds."""
        return f"connector-{self.pk}.lock"

    @property
    def is_due(self) -> bool:
        return self.next_run_at <= timezone.now()

    @property
    def is_resting(self) -> bool:
        """Return whether it waits for a rate limit to end."""
        return bool(self.not_before and self.not_before > timezone.now())

    @property
    def health(self) -> str:
        if self.in_run:
            return "running" if runfiles.is_held(self.lock) else "interrupted"
        if self.error:
            return "rate-limited" if self.not_before else "failing"
        return "warning" if self.warnings else "ok" if self.last_run_at else "new"

    @property
    def changes(self) -> str:
        """Describe what the last run did."""
        done = (f"{self.counts[what]:,} {what}" for what in COUNTED if self.counts.get(what))
        return ", ".join(done) or "no change"

    def provenance(self) -> models.QuerySet[Provenance]:
        return Provenance.objects.filter(source=self.source, path=self.identity)

    def entries(self) -> models.QuerySet[Entry]:
        """Return the entries that it imported and that search or recall still finds."""
        return Entry.objects.filter(
            uid__in=self.provenance().exclude(ours="").values("uid"),
            author_kind=ActorKind.OUTSIDE,
            status__in=[Status.ACTIVE, Status.SUPERSEDED],
        )
