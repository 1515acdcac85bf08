"""A request's seat at a bus."""

from dataclasses import replace

from django.http import HttpRequest

from bus import freshness, seats
from bus.seats import Seat
from memory import projects
from memory.accounts.actors import Actor
from memory.api import callers
from memory.api.base import Signed


def seat_of(request: HttpRequest, body: Signed | None = None) -> Seat:
    here = callers.scope_of(request, body)
    return seat_at(here.actor, here.place)


def team_seat_of(request: HttpRequest, body: Signed | None = None) -> Seat:
    seats.require_team()
    seat = seat_of(request, body)
    freshness.look(seat.bus)
    return seat


def seat_at(actor: Actor, place: projects.Place) -> Seat:
    """A session joins a bus, or moves to it with its role, at its first write there."""
    seat = seats.at(actor, place)
    if session := seats.known_session(actor.session_id):
        seats.require_own(actor, session)
        seat.actor = replace(actor, role=session.role)
        seat.session = session if session.bus_id == seat.bus.pk else None
    return seat
