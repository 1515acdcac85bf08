"""Handles the tasks that a task needs done first."""

from collections.abc import Iterable
from dataclasses import replace

from bus import events
from bus.context import BusContext
from bus.models import Bus, EventKind, Task, TaskStatus
from bus.models.tasks import NO_SESSION
from bus.tasks import selectors, updates
from memory.access.actors import JOB, ActorKind
from memory.core import limits
from memory.core.errors import AisquareError


def resolve(bus: Bus, refs: Iterable[str]) -> list[Task]:
    """Return the tasks that these ids name. One argument may hold several, separated by commas."""
    parts = [part for ref in refs for part in ref.replace(",", " ").split()]
    if len(parts) > limits.NEEDS:
        message = f"A task may need {limits.NEEDS} others at most. Group them under one."
        raise AisquareError("invalid_needs", message)
    try:
        return list(dict.fromkeys(selectors.get(bus, part) for part in parts))
    except AisquareError as problem:
        raise AisquareError("invalid_needs", problem.message, problem.ref) from None


def refuse_cycle(task: Task, needs: list[Task]) -> None:
    """Raise AisquareError if one of `needs` already depends on `task`."""
    edges = Task.needs.through.objects.filter(from_task__bus_id=task.bus_id)
    needed_by: dict[int, list[int]] = {}
    for dependant, need in edges.values_list("from_task_id", "to_task_id"):
        needed_by.setdefault(need, []).append(dependant)
    waiting, frontier = {task.pk}, [task.pk]
    while frontier:
        found = set(needed_by.get(frontier.pop(), ())) - waiting
        waiting |= found
        frontier += found
    for culprit in (need for need in needs if need.pk in waiting):
        message = (
            f"Task {task.short_id} cannot need {culprit.short_id}: that would be a cycle, "
            "and neither could start."
        )
        raise AisquareError("invalid_needs", message, culprit.uid)


def warn_dependants(ctx: BusContext, task: Task) -> None:
    """Tell those who are building on a done task that it has been reopened."""
    if ctx.actor.kind == ActorKind.REMOTE:
        # A note of ours wakes a session, and a remote caller may not.
        return
    note = (
        f"It needs {task.short_id}, which was reopened and may change. Carry on, and leave the "
        f"mending to that task. `aisquare task show {task.short_id}` says why."
    )
    # The words are ours, whoever reopened it.
    ours = replace(ctx, actor=replace(JOB, user_id=ctx.actor.user_id))
    begun = task.needed_by.filter(status=TaskStatus.DOING)
    for dependant in begun.exclude(claimed_by__in=("", NO_SESSION, ctx.holder)):
        events.append(ours, EventKind.NOTE, note, task=dependant, to_session=dependant.claimed_by)


def settle(ctx: BusContext, task: Task) -> None:
    """Block a waiting task whose prerequisite was dropped, and free it when that is undone."""
    if task.status != TaskStatus.TODO and not task.blocked_by_drop:
        return
    dropped = task.needs.filter(status=TaskStatus.DROPPED).first()
    if dropped and task.status == TaskStatus.TODO:
        reason = f"It needs {dropped}, which was dropped. Reopen that, or edit --needs."
        updates.move(task, TaskStatus.BLOCKED, blocked_reason=reason, blocked_by_drop=True)
        events.append(ctx, EventKind.TASK_BLOCKED, reason, task=task, to_session=task.created_by)
    elif not dropped and task.blocked_by_drop:
        updates.move(task, TaskStatus.TODO)
        note = "It no longer needs a dropped task."
        # Not a reopening, which would reject the work done so far and count as feedback on it.
        events.append(ctx, EventKind.TASK_RELEASED, note, task=task, to_role=task.role)
