"""The Merge model."""

from django.db import models

from bus.models import Task
from memory.access import viewers


class MergeState(models.TextChoices):
    WAITING = "waiting"
    UNAPPROVED = "unapproved"
    MERGED = "merged"
    CONFLICT = "conflict"
    FAILED = "failed"


class Merge(viewers.Guarded):
    """What became of one commit that was handed in for a task. It is never synced."""

    SEEN = viewers.in_project("task__bus_id")

    task = models.ForeignKey(Task, models.CASCADE, related_name="merges", db_index=False)
    commit = models.CharField(max_length=64)
    state = models.CharField(max_length=10, choices=MergeState, default=MergeState.WAITING)
    reason = models.TextField(blank=True, help_text="Why it waits, or was sent back.")
    target = models.TextField(blank=True, help_text="The branch that it goes into.")
    result = models.CharField(max_length=64, blank=True, help_text="The target, once it held it.")
    approved_round = models.PositiveIntegerField(
        null=True, blank=True, help_text="The task's round when a person approved the commit."
    )
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "commit"], name="one_merge")]

    def __str__(self) -> str:
        return f"{self.commit[:7]} {self.state}"
