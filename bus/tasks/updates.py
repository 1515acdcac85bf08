"""The conditional UPDATE through which every change of status goes."""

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
    locking.take_bus(task.bus_id)
    return _locked(pk=task.pk)[0]


@Prepared
def _locked() -> QuerySet[Task]:
    return Task.objects.select_for_update(no_key=True).filter(pk=Slot("pk"))


@contextmanager
def acting_on(ctx: BusContext, task: Task, write: AbstractContextManager[None]) -> Iterator[Task]:
    """`context.acting` inside `write`, with the task as it now is. It is locked before all else."""
    context.require_team()
    with write:
        task = fresh(task)
        with context.acting(ctx):
            # Acting has renewed the seat's own leases.
            yield fresh(task) if task.claimed_by == ctx.holder != task.live_holder() else task


def move(task: Task, status: str, **changes: object) -> Task:
    """Succeeds only if the task still has the status and the holder that the caller saw."""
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
