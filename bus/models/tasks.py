"""The Task model."""

from typing import Any, TypedDict

from django.db import models
from django.db.models import Q
from django.utils import timezone

from bus.models.sessions import Bus
from memory.access import viewers
from memory.core import limits
from memory.models.lookup import Identified
from memory.models.prepared import Prepared, Slot

# The holder of a claim that was made outside any session.
NO_SESSION = "cli"


class TaskStatus(models.TextChoices):
    TODO = "todo"
    DOING = "doing"
    REVIEW = "review"
    BLOCKED = "blocked"
    DONE = "done"
    DROPPED = "dropped"


OPEN = (TaskStatus.TODO, TaskStatus.DOING, TaskStatus.REVIEW, TaskStatus.BLOCKED)
CLOSED = (TaskStatus.DONE, TaskStatus.DROPPED)


class Start(TypedDict):
    """Where a task was claimed. `at` is a POSIX time."""

    checkout: str
    branch: str
    commit: str
    at: float


class Code(TypedDict):
    """The work that was handed in for a task. Without git or a first commit, the hashes are ""."""

    branch: str
    # The work is what `commit` changes in `files` since `base`.
    commit: str
    base: str
    # What the checkout was on. It differs from `commit` if that is a snapshot or a copy.
    head: str
    # `commit` is a snapshot of uncommitted files, and is on no branch.
    uncommitted: bool
    # The checkout was not the author's own worktree.
    shared: bool
    # The blob id of each file, with "+x" if it is executable, or "" if the work deletes it.
    files: dict[str, str]
    # Git's patch ids of the task's own commits.
    patches: list[str]
    # Who handed it in, as in `written_by`, and when.
    by: str
    at: float


class Task(Identified):
    ID_TYPE = "tsk"
    SEEN = viewers.in_project("bus_id")

    bus = models.ForeignKey(Bus, models.PROTECT, related_name="tasks", db_index=False)
    key = models.CharField(max_length=limits.TITLE_CHARS)
    key_is_explicit = models.BooleanField(default=False)
    title_digest = models.CharField(max_length=32, editable=False)
    status = models.CharField(max_length=8, choices=TaskStatus, default=TaskStatus.TODO)
    role = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    priority = models.SmallIntegerField(default=0, help_text="Higher goes first.")
    needs = models.ManyToManyField("self", symmetrical=False, related_name="needed_by", blank=True)
    claimed_by = models.CharField(max_length=255, blank=True)
    claim_expires_at = models.DateTimeField(null=True, blank=True)
    last_worker = models.CharField(max_length=255, blank=True, help_text="Who hears of feedback.")
    blocked_by_drop = models.BooleanField(default=False)
    round = models.PositiveIntegerField(default=0, help_text="Its reviews and reopens so far.")
    untrusted_source = models.CharField(
        max_length=255, blank=True, help_text="The caller or user whose words await approval."
    )
    other_untrusted = models.JSONField(default=list, blank=True, editable=False)
    # For each writer, a random mark that changes with each of its writes. Each machine works out
    # trust from these.
    written_by = models.JSONField(default=dict, blank=True, editable=False)
    check_by = models.JSONField(default=list, blank=True, editable=False)
    server_updated_at = models.DateTimeField(null=True, blank=True, editable=False)
    check_command = models.TextField("check", blank=True, help_text="Must pass before it is done.")
    check_source = models.CharField(
        max_length=255, blank=True, help_text="The caller or user whose check awaits approval."
    )
    proof = models.JSONField(null=True, blank=True, help_text="The run that let it be finished.")
    code = models.JSONField(null=True, blank=True, editable=False, help_text="What was handed in.")
    # These two describe this machine, and are never sent to a team server.
    checkout = models.TextField(blank=True, editable=False, help_text="Where it was handed in.")
    start = models.JSONField(null=True, blank=True, editable=False, help_text="Where it was begun.")
    created_by = models.CharField(max_length=255, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True, blank=True)
    title = models.CharField(max_length=limits.TITLE_CHARS)
    blocked_reason = models.TextField(blank=True)
    detail = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["bus", "key"], condition=Q(key_is_explicit=True), name="task_explicit_key"
            )
        ]
        indexes = [
            models.Index(fields=["bus", "status", "-priority", "id"], name="task_queue"),
            models.Index(fields=["bus", "title_digest"], name="task_same_title"),
            models.Index(fields=["claimed_by"], name="task_holder"),
            models.Index(fields=["last_worker", "status"], name="task_worker"),
            models.Index(
                fields=["bus", "status"], condition=Q(check_command__gt=""), name="task_with_check"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.short_id} {self.title}"

    def live_holder(self) -> str:
        """Return who holds the task under a lease that has not run out, or ""."""
        expiry = self.claim_expires_at
        return self.claimed_by if expiry and expiry > timezone.now() else ""

    @property
    def trusted_check(self) -> str:
        """Return the check, or "" until a person approves it. Agents see only this."""
        return "" if self.check_source else self.check_command

    @property
    def writers(self) -> dict[str, str]:
        """Return `written_by`.

        A task without any, such as an imported one, counts as this user's.
        """
        unmarked = {self.untrusted_source: ""} if self.untrusted_source else {}
        return unmarked | (self.written_by or {"": ""})

    @property
    def check_writers(self) -> list[str]:
        return list(self.check_by or [self.check_source])

    def waits_for(self) -> list["Task"]:
        """Return the tasks that it needs and that are not done."""
        return [need for need in self.needs.all() if need.status != TaskStatus.DONE]

    def need_ids(self) -> list[str]:
        """Return the ids of the tasks that it needs, with no query if they were prefetched."""
        if "needs" in getattr(self, "_prefetched_objects_cache", ()):
            return [need.uid for need in self.needs.all()]
        return [uid for (uid,) in _needed.tuples(task=self.pk)]


@Prepared
def _needed() -> models.QuerySet[Task, Any]:
    return Task.objects.filter(needed_by=Slot("task")).values_list("uid")
