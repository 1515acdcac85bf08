"""From a hook's event to the seat of its session."""

import os
from pathlib import Path

from aisquare_site.hooks.event import HookEvent
from bus import envvars, seats
from bus.seats import Seat
from memory import projects
from memory.accounts.actors import Actor, ActorKind, given_name
from memory.core import caller


def known(event: HookEvent) -> Seat | None:
    session = seats.known_session(event.session_id)
    return seats.of_session(session, "hook") if session else None


def on_team(event: HookEvent) -> Seat | None:
    seat = known(event)
    return seat if seat and seat.bus.is_on and envvars.team_allowed() else None


def known_or_new(event: HookEvent, *, settle_anew: bool = False) -> Seat:
    """A session keeps its project while the agent wanders, which also spares the resolver."""
    old = known(event)
    folders = [folder for folder in (event.folder, event.launch_folder) if folder]
    if old and not settle_anew and (not folders or any(_is_in(f, old) for f in folders)):
        return old
    role = old.actor.role if old else envvars.role()
    name = old.actor.label if old else given_name()
    actor = Actor(ActorKind.AGENT, "hook", event.agent, event.session_id, role, label=name)
    existing = [folder for folder in folders if os.path.isdir(folder)]
    seat = seats.at(actor, projects.locate((existing or folders or [caller.current().folder()])[0]))
    return old if old and (old.bus.pk, old.place.top) == (seat.bus.pk, seat.place.top) else seat


def _is_in(folder: Path, seat: Seat) -> bool:
    return Path(os.path.realpath(folder)).is_relative_to(seat.place.top)
