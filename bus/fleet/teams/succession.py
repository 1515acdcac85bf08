"""Ties each new session to its agent in a team, so that it inherits the last one's work."""

from bus.fleet.models import FleetAgent
from bus.fleet.models.teams import ACTIVE
from bus.models import Session


def agent_of(session: Session) -> FleetAgent | None:
    """Return the agent of a running team whose session this is."""
    agents = FleetAgent.objects.filter(session_id=session.pk, fleet__stopped_at=None)
    return agents.filter(state__in=ACTIVE).select_related("fleet").first()


def join(session: Session, agent_id: str) -> Session | None:
    """Make the session the agent's own, and return the one that it replaces."""
    agents = FleetAgent.objects.filter(uid=agent_id, fleet__stopped_at=None)
    if (agent := agents.select_related("session").first()) is None:
        return None
    former = agent.session if agent.session_id != session.pk else None
    if former and not former.ended_at:
        # The agent has started another client, which inherits its environment.
        return None
    known = list(dict.fromkeys([*agent.session_ids, session.pk]))
    agents.update(session=session, session_ids=known, has_joined=True)
    return former
