"""From a hook's event to the seat of its session."""

import os
from pathlib import Path

from aisquare_site.clientfiles import loaded
from aisquare_site.hooks.event import HookEvent
from bus import envvars, seats
from bus.seats import Seat
from memory import projects
from memory.accounts.actors import Actor, ActorKind, given_name
from memory.core import caller
from memory.models.projects import storable
from memory.store.busy import writing_if_free


def known(event: HookEvent) -> Seat | None:
    """The seat of a session that is on record, and whose folder is still in its project."""
    seat = _recorded(event)
    return seat if seat and seat.session else None


def on_team(event: HookEvent) -> Seat | None:
    seat = known(event)
    return seat if seat and seat.bus.is_on and envvars.team_allowed() else None


def known_or_new(event: HookEvent, *, settle_anew: bool = False) -> Seat:
    """A session keeps its project while the agent wanders, which also spares the resolver."""
    loaded.started_in(event.launch_folder or event.folder)
    old = _recorded(event)
    folders = [folder for folder in (event.folder, event.launch_folder) if folder]
    if old and not settle_anew and (not folders or any(_is_in(f, old) for f in folders)):
        return old
    role = old.actor.role if old else envvars.role()
    name = old.actor.label if old else given_name()
    actor = Actor(ActorKind.AGENT, "hook", event.agent, event.session_id, role, label=name)
    existing = [folder for folder in folders if os.path.isdir(folder)]
    seat = seats.at(actor, projects.locate((existing or folders or [caller.current().folder()])[0]))
    return old if old and (old.bus.pk, old.place.top) == (seat.bus.pk, seat.place.top) else seat


def _recorded(event: HookEvent) -> Seat | None:
    if (session := seats.known_session(event.session_id)) is None:
        return None
    before = seats.current(session, "hook")
    seat = seats.in_worktree(before, event.folder) if event.folder else before
    # A subagent may have a worktree of its own, while its session stays where it is.
    if seat is not before and seat.session and not event.in_subagent:
        top = seat.place.top
        with writing_if_free() as is_free:
            if is_free:
                seats.update_session(
                    session, folder=storable(top), branch=seats.branch_at(seat, top)
                )
    return seat


def _is_in(folder: Path, seat: Seat) -> bool:
    is_below = Path(os.path.realpath(folder)).is_relative_to(seat.place.top)
    return is_below or seats.in_worktree(seat, folder) is not seat
