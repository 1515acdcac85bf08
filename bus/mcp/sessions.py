"""Finds the bus session of an MCP caller, and keeps it alive while the caller uses tools."""

import os
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.dispatch import receiver
from django.utils import timezone

from bus import backends, envvars
from bus import context as bus_context
from bus.context import BusContext
from bus.mcp import instances
from bus.models import Session
from bus.presence import hookless
from memory.access import rights
from memory.access.actors import ActorKind
from memory.access.roles import Capability
from memory.core import caller, text
from memory.mcp import calls
from memory.projects.scope import place_for
from memory.store import busy

HOOKED_CLIENTS = {
    f"mcp:{name}": name for name in ("codex", "gemini", "opencode", "kilo", "copilot")
}
# A read counts as a sign of life this often at most, so that most reads take no write lock.
HEARTBEAT = timedelta(minutes=1)


def context() -> BusContext:
    """Return the caller's context. If the bus is on, mark the caller live and renew its leases."""
    ctx = _find_context()
    # These list resources before their session starts, which must not put them on the bus twice.
    is_early = ctx.session is None and ctx.actor.agent in HOOKED_CLIENTS
    if ctx.bus.is_on and envvars.team_allowed() and _is_overdue(ctx) and not is_early:
        _show_up_if_free(ctx)
    return ctx


def team_context() -> BusContext:
    """Return the caller's context for a team tool, turning the bus on if it was never used."""
    bus_context.require_team()
    ctx = _find_context()
    backends.current(ctx.bus).refresh()
    if not ctx.bus.is_on:
        _show_up(ctx)
    elif _is_overdue(ctx):
        _show_up_if_free(ctx)
    return ctx


def may_be_several() -> bool:
    """Return whether callers may share this session: HTTP cannot tell nameless ones apart."""
    return _is_nameless() and not _process()


def typed_in(ctx: BusContext) -> list[str]:
    """Return the sessions whose prompts the caller may quote.

    Not every client says which session is calling.
    """
    if ctx.actor.kind != ActorKind.REMOTE:
        return [ctx.actor.session_id]
    if not caller.current().parent_pid:
        return []
    if above := bus_context.sessions_above():
        return [session.pk for session in above if session.client_pid == above[0].client_pid]
    client = ctx.actor.agent.removeprefix("mcp:")
    own = Session.objects.live().filter(project=ctx.place.project.pk, agent=client, teammate="")
    return list(own.filter(client_pid=None).values_list("pk", flat=True))


def _is_nameless() -> bool:
    return not caller.current().env.get("AISQUARE_SERVE_CLIENT", "").strip()


def _find_context() -> BusContext:
    actor = calls.current_actor()
    if own := _hooked_session(HOOKED_CLIENTS.get(actor.agent, "")):
        return bus_context.current(own, "mcp")
    place = place_for(actor)
    if _is_nameless() and _process() and (number := instances.number_in(place.project.pk)) > 1:
        actor = replace(actor, session_id=f"{actor.session_id}:{number}")
    session = bus_context.known_session(actor.session_id)
    if session and session.project_id != place.project.pk:
        # A session is in one project, and one client may work in several at once.
        actor = replace(actor, session_id=f"{actor.session_id}:{place.project.pk[-6:]}")
        session = bus_context.known_session(actor.session_id)
    if session:
        bus_context.require_own(actor, session)
    role = actor.role or (session.role if session else "") or calls.DEFAULT_NAME
    ctx = bus_context.at(replace(actor, role=role), place)
    if session and (session.bus_id, session.role) == (ctx.bus.pk, role):
        session.bus, ctx.session = ctx.bus, session
    return ctx


def _hooked_session(client: str) -> Session | None:
    """Return the session of the client that started this server, whose claims it shares."""
    # A request over HTTP has no parent process.
    if not (client and caller.current().parent_pid):
        return None
    if client == "codex":
        named = bus_context.known_session(text.one_line(str(calls.thread_id.get() or "")[:255]))
        return named if named and named.agent == client else None
    own = [session for session in bus_context.sessions_above() if session.agent == client]
    own = [session for session in own if session.client_pid == own[0].client_pid]
    # One process may serve several sessions. Of two that are at work, either may be calling.
    possible = [session for session in own if not session.is_idle] or own
    return possible[0] if len(possible) == 1 or (possible and client == "gemini") else None


def _show_up(ctx: BusContext) -> None:
    if not rights.allows(ctx.actor, Capability.TASKS, ctx.bus.pk):
        return
    if ctx.actor.kind == ActorKind.REMOTE:
        hookless.attend(ctx, _process())
    else:
        with bus_context.acting(ctx):
            pass


def _show_up_if_free(ctx: BusContext) -> None:
    with busy.writing_if_free() as is_free:
        if is_free:
            backends.current(ctx.bus).refresh()
            _show_up(ctx)


def _process() -> int | None:
    """Return this process's id on stdio, where it lives as long as its one client.

    On HTTP the server outlives its callers, so there is none.
    """
    return os.getpid() if caller.current().parent_pid else None


def _is_overdue(ctx: BusContext) -> bool:
    if ctx.session is None or ctx.session.ended_at:
        return True
    if ctx.actor.kind == ActorKind.REMOTE and ctx.session.client_pid != _process():
        return True
    return timezone.now() - ctx.session.last_seen_at > min(HEARTBEAT, envvars.lease() / 4)


@receiver(calls.scope_requested)
def _answer_scope(**_: Any) -> list[BusContext]:
    return [context()]


@receiver(calls.quotable_sessions_requested)
def _answer_quotable_sessions(scope: BusContext, **_: Any) -> list[str]:
    return typed_in(scope)
