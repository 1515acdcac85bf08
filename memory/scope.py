"""Who runs this command, and in which project."""

import os
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.utils.module_loading import import_string

from memory import projects
from memory.accounts import actors
from memory.core import caller
from memory.core.errors import AisquareError


@dataclass
class Scope:
    actor: actors.Actor
    place: projects.Place


def resolve(acting_as: str | None = None) -> Scope:
    """Sessions belong to the bus, which this app may not import; a setting names the finder."""
    actor = actors.from_environment()
    if acting_as is not None or not actor.is_person:
        scope: Scope = import_string(settings.AISQUARE_SESSION_FINDER)(acting_as)
        return scope
    return Scope(actor, place_for(actor))


def place_for(actor: actors.Actor) -> projects.Place:
    switched = projects.switched() if actor.is_person else None
    return named_place() or switched or projects.locate(caller.current().folder())


def named_place() -> projects.Place | None:
    name = caller.current().env.get("AISQUARE_PROJECT")
    return projects.by_name(name) if name else None


def named_folder(typed: str) -> Path:
    folder = caller.current().path(typed)
    if not os.path.isdir(folder):
        raise AisquareError("not_a_project", f"{typed} is not a folder. Name one that is.", typed)
    return folder
