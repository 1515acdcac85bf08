"""Builds the `BusContext` for a briefing that a command or page asks for, and not a hook."""

from dataclasses import replace

from django.utils import timezone

from bus import context, envvars
from bus.models import Bus, Session
from memory.core import intake


def context_for(acting_as: str | None, *, role: str = "", agent: str = "") -> context.BusContext:
    return as_if(context.for_command(acting_as), role=role, agent=agent)


def as_if(ctx: context.BusContext, *, role: str = "", agent: str = "") -> context.BusContext:
    """Change the context to that of a session that starts now, and return it. Nothing is saved."""
    ctx.actor = replace(ctx.actor, agent=intake.line(agent, "agent") or ctx.actor.agent)
    if role := intake.line(role, "role"):
        if envvars.team_allowed():
            ctx.bus.mode = Bus.Mode.ON
        ctx.actor = replace(ctx.actor, role=role)
        cursor = context.delivered_to_role(ctx.bus, role)
        ctx.session = Session("new", bus=ctx.bus, role=role, inbox_cursor=cursor)
    elif ctx.session:
        ctx.session.context_since = timezone.now()
    return ctx
