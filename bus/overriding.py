"""On a team server, overruling what another user is doing takes an admin."""

from bus.guests import MARK
from bus.models import Session, Task
from bus.models.tasks import NO_SESSION
from bus.seats import Seat
from memory.accounts import rights
from memory.accounts.roles import Capability

NEEDED = Capability.POLICY


def require_over_holder(seat: Seat, task: Task) -> None:
    """Call before a person, or `--force`, sets a check aside."""
    holder = task.live_holder()
    if holder and not rights.allows(seat.actor, NEEDED, seat.bus.pk) and not _is_own(seat, holder):
        rights.require(seat.actor, NEEDED, seat.bus.pk, "override another user's claim", task.uid)


def _is_own(seat: Seat, holder: str) -> bool:
    name, *marks = holder.split(MARK)
    if name == NO_SESSION:
        return marks[:1] == [seat.teammate]
    return Session.objects.filter(pk=holder, owner=seat.actor.user_id).exists()
