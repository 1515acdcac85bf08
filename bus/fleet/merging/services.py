"""Records approvals and what became of merges, and sends tasks back."""

from django.utils import timezone

from bus import backends, locking
from bus.code import selectors as code
from bus.context import BusContext
from bus.fleet.merging import selectors
from bus.fleet.models import Merge, MergeState
from bus.models import Task, TaskStatus
from bus.tasks import updates
from memory.access import audit, rights
from memory.core import intake
from memory.core.errors import AisquareError
from memory.models import OWNER_ID
from memory.store.transactions import writing


def approve(ctx: BusContext, task: Task, seen_commit: str) -> Merge:
    """Let the queue merge the task's commit, which must start with `seen_commit`.

    The approval lapses when the task is reopened or handed in again, or its work changes.
    """
    ctx.actor.require_person("approve a merge")
    if ctx.actor.user_id != OWNER_ID:
        why = "Merging runs the code on this machine, so that is for its own user to decide."
        rights.refuse(ctx.actor, "approve a merge", why, ctx.bus.pk)
    if task.status in (TaskStatus.REVIEW, TaskStatus.DONE) and (said := selectors.outdated(task)):
        raise AisquareError("conflict", f"Task {task.short_id} is not approved. {said}", task.uid)
    with writing():
        task = updates.fresh(task)
        commit = code.commit_to_merge(task)
        if task.status not in (TaskStatus.REVIEW, TaskStatus.DONE):
            message = f"Task {task.short_id} is {task.status}. Approve it once it is handed in."
            raise AisquareError("invalid_state", message, task.uid)
        if not commit:
            message = f"Task {task.short_id} has no commit to merge, so it needs no approval."
            raise AisquareError("invalid_state", message, task.uid)
        if not (seen_commit and commit.startswith(seen_commit.lower())):
            message = f"The code of task {task.short_id} is now {commit[:8]}. Read it again."
            raise AisquareError("conflict", message, task.uid)
        merge = Merge.objects.get_or_create(task=task, commit=commit)[0]
        merge.approved_round = task.round
        is_outdated = merge.state == MergeState.MERGED and task in selectors.pending(task.bus)
        if merge.state == MergeState.UNAPPROVED or is_outdated:
            merge.state, merge.reason = MergeState.WAITING, ""
        merge.save()
        audit.record(ctx.actor, "merge approved", ctx.bus.pk, task.uid)
    return merge


def record(task: Task, target: str, state: str, reason: str = "", result: str = "") -> Merge:
    """Save what became of the task's commit, unless that is known already."""
    reason = intake.prose(reason, "reason")
    fields = {"target": target, "state": state, "reason": reason, "result": result}
    known = selectors.current(task)
    if known and fields.items() <= vars(known).items():
        return known
    with writing():
        commit = selectors.commit_of(task)
        return Merge.objects.update_or_create(task=task, commit=commit, defaults=fields)[0]


def record_merged(ctx: BusContext, task: Task, target: str, result: str, reason: str = "") -> Merge:
    """Save that the target holds the task, and tell the planner if that finishes the plan."""
    with writing():
        locking.lock_bus(ctx.bus.pk)
        merge = record(task, target, MergeState.MERGED, reason, result)
        # A server's clock may be ahead, and `pending` compares the two.
        now = timezone.now()
        Merge.objects.filter(pk=merge.pk).update(updated_at=max(now, task.closed_at or now))
        backends.of(ctx.bus).task_merged(ctx)
    return merge


def send_back(ctx: BusContext, task: Task, target: str, state: str, reason: str) -> Merge | None:
    """Reopen a task that could not be merged. Return None if it has been changed meanwhile."""
    backend = backends.of(ctx.bus)
    backend.refresh()
    with backend.together():
        now = Task.objects.get(pk=task.pk)
        if (now.status, now.round, now.code) != (TaskStatus.DONE, task.round, task.code):
            return None
        backend.move_task(ctx, now, "reopen", reason)
        return record(task, target, state, reason)
