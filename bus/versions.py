"""What counts as a change to the bus's records, for the forms of the board and the admin."""

from typing import Any

from bus.models import Bus, Session, Task
from bus.models.sessions import short_session
from bus.tasks import updates
from memory.web.versions import current, state

current.register(Task, updates.fresh)


@state.register
def _of_task(task: Task) -> dict[str, Any]:
    """Leave out the lease, which its holder renews all the time."""
    names = ("title", "detail", "role", "priority", "status")
    return {name: getattr(task, name) for name in names} | {
        "check": task.check_command,
        "needs done first": sorted(need.short_id for need in task.needs.all()),
        "holder": short_session(task.claimed_by),
        "blocked because": task.blocked_reason,
        "_work": [task.round, task.proof, task.code],
    }


@state.register
def _of_bus(bus: Bus) -> dict[str, Any]:
    return {"mode": bus.mode}


@state.register
def _of_session(session: Session) -> dict[str, Any]:
    return {"role": session.role, "ended": bool(session.ended_at)}
