"""Tells an MCP tool who is calling it, and in which project."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from django.dispatch import Signal

from memory import signals
from memory.access import actors, viewers
from memory.access.actors import Actor, ActorKind
from memory.core import caller, intake, limits
from memory.core.errors import AisquareError
from memory.models import OWNER_ID
from memory.projects.scope import Scope, place_for

DEFAULT_NAME = "remote"

# Questions for the app that keeps sessions. Each receiver returns a list.
# No arguments: the Scope of the caller's session.
scope_requested = Signal()
# scope: the ids of the sessions whose prompts the caller may quote.
quotable_sessions_requested = Signal()


@dataclass(frozen=True)
class McpClient:
    """Whoever sent the request. The defaults stand for a client on stdio."""

    user_id: int = OWNER_ID
    viewer: viewers.Viewer | None = None
    address: str = ""
    # The project's name or id, as the client's URL gives it.
    project: str = ""


_ON_STDIO = McpClient()
_client = ContextVar("mcp_client", default=_ON_STDIO)
# The session that Codex names with each call.
thread_id = ContextVar[object]("thread_id", default=None)


@contextmanager
def serving(client: McpClient) -> Iterator[None]:
    """Make `client` the caller of the tools that run inside the block."""
    token = _client.set(client)
    try:
        yield
    finally:
        _client.reset(token)


def current_client() -> McpClient:
    return _client.get()


def current_scope() -> Scope:
    """Return the caller's actor and place, from its session if it has one."""
    found: list[Scope] = signals.ask(scope_requested)
    return found[0] if found else Scope(actor := current_actor(), place_for(actor))


def quotable_sessions(scope: Scope) -> list[str]:
    """Return the ids of the sessions whose prompts the caller may quote."""
    return signals.ask(quotable_sessions_requested, scope=scope)


def current_actor() -> Actor:
    """Return the caller's actor: never a person, nor the session whose shell started the server."""
    env = caller.current().env
    typed = env.get("AISQUARE_SERVE_CLIENT", "").strip() or DEFAULT_NAME
    client = intake.line(typed, "client name", most=limits.NAME_CHARS)
    if not re.fullmatch(r"\w[\w .@-]{0,63}", client):
        message = (
            "A client's name (AISQUARE_SERVE_CLIENT or ?client=) has at most 64 letters, digits, "
            "spaces, dots and dashes. Choose another."
        )
        raise AisquareError("invalid_value", message)
    role = intake.line(env.get("AISQUARE_SERVE_ROLE", ""), "role", most=limits.NAME_CHARS)
    # The prefix is in its signature too, so that no name can pass for the user's.
    name = actors.own_session(f"mcp:{client}")
    return Actor(ActorKind.REMOTE, "mcp", name, name, role, current_client().user_id)
