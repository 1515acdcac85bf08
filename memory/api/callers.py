"""Finds the actor, the session and the project of a REST request."""

import re
from typing import Protocol

from django.http import HttpRequest
from django.utils.text import slugify

from memory.access import actors
from memory.access.actors import Actor, ActorKind
from memory.api.base import Signed
from memory.core import intake, limits
from memory.core.errors import AisquareError
from memory.projects import places, scope

SURFACE = "api"
# Callers choose only what follows this, so none can pass for a local session or an MCP client.
PREFIX = f"{SURFACE}:"
SESSION_HEADER = "X-Aisquare-Session"
NAME_CHARS = 64
NAME_PATTERN = rf"^({PREFIX})?[A-Za-z0-9][A-Za-z0-9_.@-]{{0,{NAME_CHARS - 1}}}$"


class Credential(Protocol):
    """What authentication leaves in `request.auth`."""

    pk: int
    name: str
    user_id: int


def address_of(request: HttpRequest) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))


def scope_of(request: HttpRequest, body: Signed | None = None) -> scope.Scope:
    """Return the request's actor, and the project that `?project=` names or else the usual one."""
    actor = actor_named(request, named_session(request, body))
    ref = request.GET.get("project", "")
    return scope.Scope(actor, project_named(ref) if ref else scope.place_for(actor))


def project_named(ref: str) -> places.Place:
    return places.by_name(ref[: limits.PATH_CHARS])


def actor_named(request: HttpRequest, session_id: str) -> Actor:
    """Return the actor for a session name.

    A key is never a person. Callers that give no name share the session of their key.
    """
    key: Credential = vars(request)["auth"]
    shared_name = slugify(key.name)[:NAME_CHARS] or f"key-{key.pk}"
    session_id = session_id or actors.own_session(PREFIX + shared_name)
    return Actor(ActorKind.REMOTE, SURFACE, session_id, session_id, user_id=key.user_id)


def named_session(request: HttpRequest, body: Signed | None = None, also: str | None = None) -> str:
    """Return the id of the session that the request names, or an empty string."""
    given = (request.headers.get(SESSION_HEADER), request.GET.get("session"), body and body.session)
    named = {_session_id(name) for name in (*given, also) if name}
    if len(named) > 1:
        message = f"The request names {' and '.join(sorted(named))}. Name one session."
        raise AisquareError("invalid_value", message, "session")
    return named.pop() if named else ""


def _session_id(name: str) -> str:
    name = name.removesuffix(actors.own_session(""))
    if not re.fullmatch(NAME_PATTERN, name):
        message = (
            f"A session's name is up to {NAME_CHARS} ASCII letters, digits and _ . @ -, "
            "and starts with a letter or digit."
        )
        raise AisquareError("invalid_value", message, "session")
    name = name.removeprefix(PREFIX)
    if intake.line(name, "session") != name:
        message = "The session's name looks like a secret, and would be stored. Choose another."
        raise AisquareError("invalid_value", message, "session")
    return actors.own_session(PREFIX + name)
