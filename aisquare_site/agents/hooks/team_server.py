"""Wraps a hook's handler when the project's bus is on a team server.

A handler runs under the write lock, so the server is contacted before it. Changes that the server
must receive in that exchange are saved first too. The handler repeats them, which is harmless.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from aisquare_site.agents.hooks import events as names
from aisquare_site.agents.hooks import fallbacks, session_lookup
from aisquare_site.agents.hooks.events import HookEvent
from bus import backends, envvars
from bus.context import BusContext
from bus.models import State
from bus.presence import sessions
from bus.traces import edits
from memory.core import caller
from memory.store import failures
from memory.store.transactions import committing_at_once
from memory.sync import links
from memory.sync.client import schedule

Handler = Callable[[HookEvent], str]

# These say nothing to the model, so the server is told after the handler.
SILENT = (names.SESSION_END, names.NOTIFICATION)
STARTING = (names.SESSION_START, names.PROMPT, fallbacks.MODEL_CALL)
STOPPING = (names.STOP, fallbacks.LAST_MODEL_CALL)


def around(handler: Handler, event: HookEvent) -> str:
    """Run the handler, exchanging news with the server before it or, for a silent hook, after
    it.
    """
    if event.name not in (*SILENT, *STARTING, *STOPPING, *names.AROUND_TOOL):
        return handler(event)
    ctx = _context(event)
    if not (ctx and envvars.team_allowed()):
        return handler(event)
    backend = backends.current(ctx.bus)
    if event.name in SILENT:
        with backend.around_silent_hook():
            return handler(event)
    # A store that cannot be written still gives its briefing.
    with suppress(*failures.STORE_ERRORS), committing_at_once():
        _refresh(backend, ctx, event)
        if event.name in (names.AFTER_TOOL, *STOPPING) and links.online(ctx.bus.pk):
            schedule.wake_if_due(schedule.AT_WORK_EVERY_S)
    said = handler(event)
    is_heard = event.name in STARTING and not isinstance(event, fallbacks.UnheardEvent)
    # Leave other answers untouched: formatting a ToolDenial would turn it into a plain string.
    notice = backend.outage_notice(event.session_id) if is_heard else ""
    return f"{notice}\n{said}".rstrip("\n") if notice else said


def _context(event: HookEvent) -> BusContext | None:
    if event.name in STARTING:
        is_new = event.name == names.SESSION_START and event.cause == "startup"
        return session_lookup.known_or_new(event, settle_anew=is_new)
    return session_lookup.known(event)


def _refresh(backend: backends.Backend, ctx: BusContext, event: HookEvent) -> None:
    is_tool = event.name in names.AROUND_TOOL
    if not (is_tool or (event.name == fallbacks.MODEL_CALL and not event.cause)):
        backend.before_hook(ctx, partial(_save_state, ctx, event))
    elif event.name != names.BEFORE_TOOL or event.files:
        backend.before_tool_hook(partial(_save_edits, ctx, event))


def _save_edits(ctx: BusContext, event: HookEvent) -> None:
    if event.name == names.AFTER_TOOL and event.succeeded:
        for file in event.files:
            edits.record(ctx, file)


def _save_state(ctx: BusContext, event: HookEvent) -> None:
    if event.name == names.SESSION_START and event.session_id:
        sessions.start(ctx, event.cause, event.transcript_path, event.client_pid)
        caller.current().state.session_started = True
    elif event.name == names.PROMPT and ctx.session is None and event.session_id:
        sessions.start(ctx, "", event.transcript_path, event.client_pid)
    elif event.name == names.PROMPT and ctx.session and event.prompt:
        sessions.prompted(ctx)
    elif event.name in STOPPING and ctx.session:
        sessions.set_state(ctx, State.WAITING, idle=True)
