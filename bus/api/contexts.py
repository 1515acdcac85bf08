"""Builds the BusContext of a REST request."""

from dataclasses import replace

from django.http import HttpRequest

from bus import backends, context
from bus.context import BusContext
from memory.access.actors import Actor
from memory.api import callers
from memory.api.base import Signed
from memory.projects import places


def context_of(request: HttpRequest, body: Signed | None = None) -> BusContext:
    here = callers.scope_of(request, body)
    return context_at(here.actor, here.place)


def team_context_of(request: HttpRequest, body: Signed | None = None) -> BusContext:
    """Return the request's context, with the bus brought up to date."""
    context.require_team()
    ctx = context_of(request, body)
    backends.current(ctx.bus).refresh()
    return ctx


def context_at(actor: Actor, place: places.Place) -> BusContext:
    """Return a caller's context.

    Its session joins the bus, or moves to it, at its first write there.
    """
    ctx = context.at(actor, place)
    if session := context.known_session(actor.session_id):
        context.require_own(actor, session)
        ctx.actor = replace(actor, role=session.role)
        ctx.session = session if session.bus_id == ctx.bus.pk else None
    return ctx
