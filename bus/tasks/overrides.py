"""Requires an admin, on a team server, to override another user's claim."""

from bus.context import BusContext
from bus.members import MARK
from bus.models import Session, Task
from bus.models.tasks import NO_SESSION
from memory.access import rights
from memory.access.roles import Capability

NEEDED = Capability.POLICY


def require_over_holder(ctx: BusContext, task: Task) -> None:
    """Refuse unless the actor may override the task's holder. Call before a forced change."""
    holder = task.live_holder()
    if holder and not rights.allows(ctx.actor, NEEDED, ctx.bus.pk) and not _is_own(ctx, holder):
        rights.require(ctx.actor, NEEDED, ctx.bus.pk, "override another user's claim", task.uid)


def _is_own(ctx: BusContext, holder: str) -> bool:
    name, *marks = holder.split(MARK)
    if name == NO_SESSION:
        return marks[:1] == [ctx.teammate]
    return Session.objects.filter(pk=holder, owner=ctx.actor.user_id).exists()
