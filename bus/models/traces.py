"""Models for the edits and checks that hooks saw, and for sessions' wake-ups."""

from datetime import timedelta
from typing import Any, TypedDict

from django.db import models
from django.utils import timezone

from bus.models.sessions import Session
from bus.models.tasks import Task
from memory.access import viewers
from memory.core import text
from memory.models import Project


class Edit(viewers.Guarded):
    """The last time that a session changed a file under one task."""

    SEEN = viewers.in_project()

    session = models.ForeignKey(Session, models.CASCADE, related_name="edits")
    task = models.ForeignKey(Task, models.PROTECT, null=True, blank=True, related_name="edits")
    project = models.ForeignKey(Project, models.PROTECT, db_index=False)
    checkout = models.TextField()
    path = models.TextField(help_text="From the top of the checkout.")
    edited_at = models.DateTimeField(default=timezone.now)
    warned = models.JSONField(default=list, blank=True, help_text="Sessions that were told of it.")

    class Meta:
        indexes = [models.Index(fields=["path", "edited_at"], name="edit_of_file")]

    def __str__(self) -> str:
        return self.path


class CheckedTree(TypedDict):
    """What a checkout held besides its commit when a check had run."""

    checkout: str
    # The blob id of each uncommitted file.
    changed: dict[str, str]
    # The untracked files that the check wrote.
    litter: list[str]
    # The files that were written while it ran, and those of them that the run before left alone.
    written: list[str]
    unsettled: list[str]


class CheckRun(viewers.Guarded):
    """The last time that a hook saw a session run a task's check."""

    SEEN = viewers.in_project("task__bus_id")

    task = models.ForeignKey(Task, models.CASCADE, related_name="check_runs", db_index=False)
    session = models.ForeignKey(Session, models.CASCADE, related_name="check_runs")
    passed = models.BooleanField()
    commit = models.CharField(max_length=64, blank=True)
    tree = models.JSONField(null=True, blank=True, editable=False, help_text="What it ran on.")
    ran_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "session"], name="one_check_run")]

    def __str__(self) -> str:
        result = "check passed" if self.passed else "check failed"
        return f"{result} at commit {self.commit[:12]}" if self.commit else result

    def as_proof(self) -> dict[str, Any]:
        """Return what a task keeps of the run that proved it."""
        return {
            "session_id": self.session_id,
            "passed": self.passed,
            "commit": self.commit or None,
            "ran_at": text.timestamp(self.ran_at),
        }


class Offer(viewers.Guarded):
    """One time that a session was woken, or kept from stopping. Each costs the user tokens."""

    SEEN = viewers.in_project("session__bus_id")

    RESERVES_FOR = timedelta(minutes=1)
    # The setting `wake.per_hour` limits the offers to one session in this time.
    BUDGET_PERIOD = timedelta(hours=1)

    session = models.ForeignKey(Session, models.CASCADE, related_name="offers", db_index=False)
    task = models.ForeignKey(Task, models.CASCADE, null=True, blank=True, related_name="offers")
    round = models.PositiveIntegerField(default=0, help_text="The task's round at the time.")
    seq = models.PositiveBigIntegerField(help_text="The bus's last event at the time.")
    reserves = models.BooleanField(default=False, help_text="Others are not woken for its task.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["session", "created_at"], name="offers_to_session")]

    def __str__(self) -> str:
        return f"{self.task or 'messages'} to {self.session}"
