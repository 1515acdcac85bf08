"""Seats for a briefing that no hook asked for."""

from dataclasses import replace

from django.utils import timezone

from bus import envvars, seats
from bus.models import Bus, Session
from memory import intake


def seat_for(acting_as: str | None, *, role: str = "", agent: str = "") -> seats.Seat:
    return as_if(seats.for_command(acting_as), role=role, agent=agent)


def as_if(seat: seats.Seat, *, role: str = "", agent: str = "") -> seats.Seat:
    """The seat as a session that starts now would have it. Nothing of this is saved."""
    seat.actor = replace(seat.actor, agent=intake.line(agent, "agent") or seat.actor.agent)
    if role := intake.line(role, "role"):
        if envvars.team_allowed():
            seat.bus.mode = Bus.Mode.ON
        seat.actor = replace(seat.actor, role=role)
        cursor = seats.delivered_to_role(seat.bus, role)
        seat.session = Session("new", bus=seat.bus, role=role, inbox_cursor=cursor)
    elif seat.session:
        seat.session.context_since = timezone.now()
    return seat
