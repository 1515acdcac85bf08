"""One call of a tool: who makes it, where, and how its failure is told."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import wraps
from typing import ParamSpec, TypeVar, cast

from django.db import close_old_connections
from django.utils import timezone

from aisquare_site.server.site import anonymous
from bus import context, envvars, upkeep
from bus.mcp import instances
from bus.models import Session
from bus.presence import hookless
from memory.access import actors, audit, rights, viewers
from memory.access.actors import Actor, ActorKind
from memory.access.roles import Capability
from memory.core import caller, frames, intake, limits, text, truncation
from memory.core.errors import AisquareError
from memory.models import OWNER_ID
from memory.projects import masking, places, scope
from memory.store import busy, failures, schema

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

DEFAULT_NAME = "remote"
HOOKED_CLIENTS = {
    f"mcp:{name}": name for name in ("codex", "gemini", "opencode", "kilo", "copilot")
}
# A read counts as a sign of life this often at most, so that most reads take no write lock.
HEARTBEAT = timedelta(minutes=1)
# Services name the command that puts things right, and a caller here has tools in their place.
TOOLS_FOR_COMMANDS = {
    "`aisquare task list`": "team_board",
    "`aisquare board`": "team_board",
    "`aisquare task show`": "task_show",
    "`aisquare task next --claim`": "task_next(claim=true)",
    "`aisquare snapshot map`": "snapshot_map",
    "`aisquare snapshot find`": "snapshot_find",
    "`aisquare context list`": "entry_list",
    "Run it as a command of its own, with no pipe, then try again; or ask a person": (
        "No hook sees your commands, so run it and send the task to review"
    ),
    "`aisquare wiki search` or `wiki list`": "wiki_find",
    "Give more of it, --occurrence N or --all": "Give more of it",
    "Give --caption or --table-index": "Give the heading above it as section",
    "Name your session": "Add ?client=NAME to the server's address",
    "Drop --claim": "Leave out claim",
    "Leave out --supersedes": "Leave out supersedes",
    "--quote": "quote",
    ", or pass --force if you must": "",
    ", or --force": "",
}


@dataclass(frozen=True)
class McpClient:
    user_id: int = OWNER_ID
    viewer: viewers.Viewer | None = None
    address: str = ""
    # As their URL names it.
    project: str = ""


_ON_STDIO = McpClient()
_visitor = ContextVar("visitor", default=_ON_STDIO)
# The session that Codex names with each call.
thread_id = ContextVar[object]("thread_id", default=None)
logger = logging.getLogger(__name__)


@contextmanager
def by(visitor: McpClient) -> Iterator[None]:
    token = _visitor.set(visitor)
    try:
        yield
    finally:
        _visitor.reset(token)


def visit(
    function: Callable[Arguments, Result], failure: type[Exception], needs: str
) -> Callable[Arguments, Result]:
    """Run in a worker thread. The SDK tells the agent the text of a `failure`, and of no other."""

    @wraps(function)
    def visiting(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        starter = caller.current()
        with caller.serving(replace(anonymous(starter), parent_pid=starter.parent_pid)):
            try:
                # A server lives long, and a newer version may have migrated the store meanwhile.
                schema.is_current()
                with _serving(needs, function.__name__):
                    return _with_tools_named(function(*args, **kwargs))
            except (AisquareError, *failures.STORE_ERRORS) as problem:
                if not isinstance(problem, AisquareError):
                    logger.exception("The store failed in %s", function.__name__)
                raise failure(told(failures.explain(problem))) from None
            finally:
                close_old_connections()

    return visiting


def _with_tools_named(result: Result) -> Result:
    return cast("Result", truncation.naming_tools(result)) if isinstance(result, str) else result


@contextmanager
def _serving(capability: str, tool: str) -> Iterator[None]:
    visitor = _visitor.get()
    with rights.serving(visitor.viewer, "mcp", visitor.address):
        if visitor.viewer is None:
            yield
            return
        actor, deed = identity(), tool.strip("_").replace("_", " ")
        try:
            # By name, only among their own projects, and never another in its place.
            place = places.by_name(visitor.project) if visitor.project else scope.place_for(actor)
            project_id, who = place.project.pk, caller.current()
            rights.require(actor, capability, project_id, deed)
            with caller.serving(replace(who, env={**who.env, "AISQUARE_PROJECT": project_id})):
                yield
        except (AisquareError, *failures.STORE_ERRORS) as problem:
            error = failures.explain(problem)
            raise AisquareError(error.code, masking.without_folders(error.message)) from problem
        if capability == Capability.WRITE and not audit.has_a_write():
            audit.record(actor, deed, project_id)


def identity() -> Actor:
    """Never a person, and never the session whose shell started the server."""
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
    return Actor(ActorKind.REMOTE, "mcp", name, name, role, _visitor.get().user_id)


def may_be_several() -> bool:
    """Whether other callers may share this session: HTTP cannot tell nameless ones apart."""
    return _is_nameless() and not _process()


def _is_nameless() -> bool:
    return not caller.current().env.get("AISQUARE_SERVE_CLIENT", "").strip()


def ctx() -> context.BusContext:
    """The caller's seat. Any call shows it on a bus that is on, and renews its leases."""
    here = _seat()
    # These list resources before their session starts, which must not put them on the bus twice.
    is_early = here.session is None and here.actor.agent in HOOKED_CLIENTS
    if here.bus.is_on and envvars.team_allowed() and _is_overdue(here) and not is_early:
        _show_up_if_free(here)
    return here


def team_seat() -> context.BusContext:
    """Asking for the team opts a project in, unless its bus was turned off."""
    context.require_team()
    here = _seat()
    upkeep.look(here.bus)
    if not here.bus.is_on:
        _show_up(here)
    elif _is_overdue(here):
        _show_up_if_free(here)
    return here


def _seat() -> context.BusContext:
    actor = identity()
    if own := _hooked_session(HOOKED_CLIENTS.get(actor.agent, "")):
        return context.current(own, "mcp")
    place = scope.place_for(actor)
    if _is_nameless() and _process() and (number := instances.number_in(place.project.pk)) > 1:
        actor = replace(actor, session_id=f"{actor.session_id}:{number}")
    session = context.known_session(actor.session_id)
    if session and session.project_id != place.project.pk:
        # A session is in one project, and one client may work in several at once.
        actor = replace(actor, session_id=f"{actor.session_id}:{place.project.pk[-6:]}")
        session = context.known_session(actor.session_id)
    if session:
        context.require_own(actor, session)
    role = actor.role or (session.role if session else "") or DEFAULT_NAME
    here = context.at(replace(actor, role=role), place)
    if session and (session.bus_id, session.role) == (here.bus.pk, role):
        session.bus, here.session = here.bus, session
    return here


def typed_in(here: context.BusContext) -> list[str]:
    """The sessions whose prompts the caller may quote. Not every client says which is calling."""
    if here.actor.kind != ActorKind.REMOTE:
        return [here.actor.session_id]
    if not caller.current().parent_pid:
        return []
    if above := context.sessions_above():
        return [session.pk for session in above if session.client_pid == above[0].client_pid]
    client = here.actor.agent.removeprefix("mcp:")
    own = Session.objects.live().filter(project=here.place.project.pk, agent=client, teammate="")
    return list(own.filter(client_pid=None).values_list("pk", flat=True))


def _hooked_session(client: str) -> Session | None:
    """The session of the client that started this server, and shares its claims."""
    # A request over HTTP has no parent process.
    if not (client and caller.current().parent_pid):
        return None
    if client == "codex":
        named = context.known_session(text.one_line(str(thread_id.get() or "")[:255]))
        return named if named and named.agent == client else None
    own = [session for session in context.sessions_above() if session.agent == client]
    own = [session for session in own if session.client_pid == own[0].client_pid]
    # One process may serve several sessions. Of two that are at work, either may be calling.
    possible = [session for session in own if not session.is_idle] or own
    return possible[0] if len(possible) == 1 or (possible and client == "gemini") else None


def _show_up(here: context.BusContext) -> None:
    if not rights.allows(here.actor, Capability.TASKS, here.bus.pk):
        return
    if here.actor.kind == ActorKind.REMOTE:
        hookless.attend(here, _process())
    else:
        with context.acting(here):
            pass


def _show_up_if_free(here: context.BusContext) -> None:
    with busy.writing_if_free() as is_free:
        if is_free:
            upkeep.look(here.bus)
            _show_up(here)


def _process() -> int | None:
    """A server on stdio lives as long as its one client. One on HTTP outlives its callers."""
    return os.getpid() if caller.current().parent_pid else None


def _is_overdue(here: context.BusContext) -> bool:
    if here.session is None or here.session.ended_at:
        return True
    if here.actor.kind == ActorKind.REMOTE and here.session.client_pid != _process():
        return True
    return timezone.now() - here.session.last_seen_at > min(HEARTBEAT, envvars.lease() / 4)


def told(error: AisquareError) -> str:
    message = error.message
    for command, tool in TOOLS_FOR_COMMANDS.items():
        message = message.replace(command, tool)
    return f"{error.code}: {frames.inline(message, 1_000)}"
