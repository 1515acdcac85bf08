"""Hands a task to another role."""

from bus import context, team
from bus.context import BusContext
from bus.models import Task, TaskStatus
from bus.tasks import plans, transitions
from bus.values import TaskPlan


def reassign(ctx: BusContext, task: Task, role: str, note: str = "") -> Task:
    """Give the task to `role`.

    Work in progress returns to todo, and a review keeps its reviewer.
    """
    with context.acting(ctx):
        task = plans.edit(ctx, task, TaskPlan(role=role))
        if task.status == TaskStatus.DOING:
            reason = f"reassigned to {task.role or 'any role'}"
            task = transitions.apply(ctx, task, "release", reason)
        if note.strip():
            team.send_note(ctx, note, to=task.role, task=task)
    return task
