"""Handing a task to another role."""

from bus import seats, team
from bus.models import Task, TaskStatus
from bus.relay.calls import relayed
from bus.seats import Seat
from bus.tasks import planning, transitions


@relayed()
def reassign(seat: Seat, task: Task, role: str, note: str = "") -> Task:
    """Work in progress goes back to todo, and its holder is told. A review keeps its reviewer."""
    with seats.acting(seat):
        task = planning.edit(seat, task, planning.Plan(role=role))
        if task.status == TaskStatus.DOING:
            reason = f"reassigned to {task.role or 'any role'}"
            task = transitions.apply(seat, task, "release", reason)
        if note.strip():
            team.send_note(seat, note, to=task.role, task=task)
    return task
