"""Tells the planner when the plan is finished."""

from bus import events, signals
from bus.context import BusContext
from bus.models import OPEN, EventKind, TaskStatus
from bus.tasks import selectors
from memory.core import text
from memory.signals import ask

PLANNING_ROLE = "planner"


def announce(ctx: BusContext) -> None:
    """Tell the planner, once, if no task is open and none waits in a merge queue.

    Call it inside a write, after appending that write's event. The log stays locked from then on,
    so of two last tasks that end together, the second sees the first.
    """
    if selectors.of(ctx.bus).filter(status__in=OPEN).exists():
        return
    if not ctx.bus.sessions.filter(role__iexact=PLANNING_ROLE).exists():
        return
    log = events.of(ctx.bus).order_by("-seq")
    told = log.filter(kind=EventKind.PLAN_FINISHED).values_list("seq", flat=True).first() or 0
    finished = log.filter(kind=EventKind.TASK_DONE, seq__gt=told).order_by()
    count = finished.filter(task__status=TaskStatus.DONE).values("task").distinct().count()
    if count and not ask(signals.unmerged_requested, bus=ctx.bus):
        note = f"{text.count(count, 'task')} done, and none is open. Tell the user."
        events.append(ctx, EventKind.PLAN_FINISHED, note, to_role=PLANNING_ROLE)
