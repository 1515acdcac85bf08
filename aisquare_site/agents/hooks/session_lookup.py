"""Finds or builds the `BusContext` of the session that sent a hook's event."""

import os
from pathlib import Path

from aisquare_site.agents.clientfiles import loaded
from aisquare_site.agents.hooks.events import HookEvent
from bus import context, envvars
from bus.context import BusContext
from memory.access.actors import Actor, ActorKind, given_name
from memory.core import caller
from memory.models.projects import storable
from memory.projects import places
from memory.store.busy import writing_if_free


def known(event: HookEvent) -> BusContext | None:
    """Return the context of a registered session whose folder is still in its project."""
    ctx = _recorded(event)
    return ctx if ctx and ctx.session else None


def on_team(event: HookEvent) -> BusContext | None:
    """Return the context of a registered session, if its project's team is on."""
    ctx = known(event)
    return ctx if ctx and ctx.bus.is_on and envvars.team_allowed() else None


def known_or_new(event: HookEvent, *, settle_anew: bool = False) -> BusContext:
    """Return the session's context, or an unsaved one for the event's folder.

    A session keeps its project while the agent changes folders, which also saves resolving the
    project again. `settle_anew` resolves it regardless.
    """
    loaded.started_in(event.launch_folder or event.folder)
    old = _recorded(event)
    folders = [folder for folder in (event.folder, event.launch_folder) if folder]
    if old and not settle_anew and (not folders or any(_is_in(f, old) for f in folders)):
        return old
    role = old.actor.role if old else envvars.role()
    name = old.actor.label if old else given_name()
    actor = Actor(ActorKind.AGENT, "hook", event.agent, event.session_id, role, label=name)
    existing = [folder for folder in folders if os.path.isdir(folder)]
    ctx = context.at(actor, places.locate((existing or folders or [caller.current().folder()])[0]))
    return old if old and (old.bus.pk, old.place.top) == (ctx.bus.pk, ctx.place.top) else ctx


def _recorded(event: HookEvent) -> BusContext | None:
    """Return the stored session's context, following it into another git worktree."""
    if (session := context.known_session(event.session_id)) is None:
        return None
    before = context.current(session, "hook")
    ctx = context.in_worktree(before, event.folder) if event.folder else before
    # A subagent may have a worktree of its own, while its session stays where it is.
    if ctx is not before and ctx.session and not event.in_subagent:
        top = ctx.place.top
        with writing_if_free() as is_free:
            if is_free:
                context.update_session(
                    session, folder=storable(top), branch=context.branch_at(ctx, top)
                )
    return ctx


def _is_in(folder: Path, ctx: BusContext) -> bool:
    is_below = Path(os.path.realpath(folder)).is_relative_to(ctx.place.top)
    return is_below or context.in_worktree(ctx, folder) is not ctx
