"""Works out who runs a command, and in which project."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memory import signals
from memory.access import actors, viewers
from memory.core import caller
from memory.core.errors import AisquareError
from memory.models import Project
from memory.projects import places


@dataclass
class Scope:
    """An actor and the place in which it acts. Every surface starts from one."""

    actor: actors.Actor
    place: places.Place


def resolve(acting_as: str | None = None) -> Scope:
    """Return the scope of this command. That of an agent comes from its session on the bus."""
    actor = actors.from_environment()
    if acting_as is not None or not actor.is_person:
        found: list[Scope] = signals.ask(signals.session_scope_requested, acting_as=acting_as)
        if found:
            return found[0]
    return Scope(actor, place_for(actor))


def place_for(actor: actors.Actor) -> places.Place:
    """Return the place that an actor works in: the one named, switched to, or of the folder."""
    if viewers.is_guest():
        return _guests_place(actor)
    switched = places.switched() if actor.is_person else None
    place = named_place() or switched or places.locate(caller.current().folder())
    if place.former_id:
        watch_for_parting(place.top)
    return place


def watch_for_parting(top: Path) -> None:
    """Have the command end with `places.parting_notice` for this folder."""
    caller.current().state.parted_checkout = top


def parting_notice() -> str:
    """Return the notice for the folder that this command worked in, as it is afterwards."""
    state = caller.current().state
    top, state.parted_checkout = state.parted_checkout, None
    return places.parting_notice(places.locate(top)) if top else ""


def _guests_place(actor: actors.Actor) -> places.Place:
    """Return the server's own project if the guest is in it, and else their first project.

    A program that is in several projects must name one.
    """
    with viewers.housekeeping():
        usual = named_place() or places.locate(caller.current().folder())
    theirs = list(Project.objects.order_by("name", "pk"))
    if usual.project in theirs:
        return places.place_of(theirs[theirs.index(usual.project)])
    if not theirs:
        raise AisquareError("not_found", "You are in no project. Ask an admin to add you to one.")
    if len(theirs) > 1 and not actor.is_person:
        names = ", ".join(project.name for project in theirs[:5])
        message = f"You are in several projects ({names}). Name one with ?project=."
        raise AisquareError("ambiguous_project", message, "project")
    return places.place_of(theirs[0])


def project_id_if_any(ref: str) -> str | None:
    """Return the id of the project that a request means, for the audit log."""
    with suppress(AisquareError):
        remote = actors.Actor(actors.ActorKind.REMOTE)
        return (places.by_name(ref) if ref else place_for(remote)).project.pk
    return None


def named_place() -> places.Place | None:
    """Return the project that AISQUARE_PROJECT names, if it is set."""
    name = caller.current().env.get("AISQUARE_PROJECT")
    return places.by_name(name) if name else None


def named_folder(typed: str) -> Path:
    folder = caller.current().path(typed)
    if not os.path.isdir(folder):
        raise AisquareError("not_a_project", f"{typed} is not a folder. Name one that is.", typed)
    return folder
