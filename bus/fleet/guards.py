"""Keeps the starting of agents and merges to the machine's own user."""

from bus import context
from bus.context import BusContext
from memory.access import viewers
from memory.core import caller
from memory.core.errors import AisquareError
from memory.models import OWNER_ID

# Set for the agents of a fleet, and for the checks that run their code.
AGENT_VARIABLE = "AISQUARE_FLEET_AGENT"
# Set for a fleet's supervisor and merge queue.
JOB_VARIABLE = "AISQUARE_FLEET_JOB"


def require_own_user(ctx: BusContext, operation: str) -> None:
    """Refuse all but this machine's user, at a command line that no agent started."""
    ctx.actor.require_person(operation)
    is_own = ctx.actor.user_id == OWNER_ID and not (ctx.member or viewers.current())
    if not is_own or ctx.actor.surface != "cli":
        message = f"Only this machine's own user can {operation}, from a terminal on it."
        raise AisquareError("not_allowed", message)
    require_no_agent(operation)


def require_no_agent(operation: str) -> None:
    """Refuse a command that an agent started, even if it cleared its environment first."""
    if caller.current().env.get(AGENT_VARIABLE) or context.sessions_above():
        message = f"Only a person can {operation}. Ask the user to do it in their own terminal."
        raise AisquareError("not_allowed", message)
