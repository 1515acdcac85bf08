"""Locks a task, and changes its status with a conditional UPDATE."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.db.models import QuerySet
from django.utils import timezone

from bus import context, locking
from bus.context import BusContext
from bus.models import CLOSED, Task, TaskStatus
from memory.core.errors import AisquareError
from memory.models.prepared import Prepared, Slot


def fresh(task: Task) -> Task:
    """Lock the task's row, and return it as it is now."""
    locking.lock_bus(task.bus_id)
    return _locked(pk=task.pk)[0]


@Prepared
def _locked() -> QuerySet[Task]:
    return Task.objects.select_for_update(no_key=True).filter(pk=Slot("pk"))


@contextmanager
def acting_on(ctx: BusContext, task: Task, write: AbstractContextManager[None]) -> Iterator[Task]:
    """Enter `write` and `context.acting`, and yield the task as it is now. It is locked first."""
    context.require_team()
    with write:
        task = fresh(task)
        with context.acting(ctx):
            # Read it again if `acting` has just renewed this caller's expired lease.
            yield fresh(task) if task.claimed_by == ctx.holder != task.live_holder() else task


def move(task: Task, status: str, **changes: object) -> Task:
    """Set the status.

    Raise AisquareError if the status or holder is no longer what the caller saw.
    """
    now = timezone.now()
    changes = {
        "status": status,
        "claimed_by": "",
        "claim_expires_at": None,
        "blocked_reason": "",
        "blocked_by_drop": False,
        "closed_at": now if status in CLOSED else None,
        "updated_at": now,
        **changes,
    }
    if not _unchanged.update(changes, pk=task.pk, status=task.status, holder=task.claimed_by):
        message = f"Somebody changed task {task.short_id} first. See `aisquare task show`."
        raise AisquareError("claim_lost", message, task.uid)
    vars(task).update(changes, status=TaskStatus(status).value)
    return task


@Prepared
def _unchanged() -> QuerySet[Task]:
    return Task.objects.filter(pk=Slot("pk"), status=Slot("status"), claimed_by=Slot("holder"))
