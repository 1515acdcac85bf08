"""A hook's part when its bus is on a team server.

A handler runs under the write lock, so the server is asked before it. What the server must hear
with that exchange is saved ahead of the handler too; doing any of it twice does no harm.
"""

from collections.abc import Callable
from contextlib import suppress

from aisquare_site.agents.hooks import events as names
from aisquare_site.agents.hooks import fallbacks, session_lookup
from aisquare_site.agents.hooks.events import HookEvent
from bus import context, envvars, upkeep
from bus.context import BusContext
from bus.models import Mirror, State
from bus.presence import sessions
from bus.remote.client import background, exchange, outbox
from bus.traces import edits
from memory.core import caller, frames, transport
from memory.store import failures
from memory.store.transactions import committing_at_once, writing
from memory.sync.client import schedule

Handler = Callable[[HookEvent], str]

TOOLS_ASK_EVERY_S = 3
# These say nothing to the model, so the server is told after the handler.
SILENT = (names.SESSION_END, names.NOTIFICATION)
STARTING = (names.SESSION_START, names.PROMPT, fallbacks.MODEL_CALL)
STOPPING = (names.STOP, fallbacks.LAST_MODEL_CALL)
STALE = (
    "Memory and the board are this machine's copy, and tasks cannot be claimed or changed until "
    "it is back. New memory and notes wait here. Tell the user once."
)


def around(handler: Handler, event: HookEvent) -> str:
    if event.name not in (*SILENT, *STARTING, *STOPPING, *names.AROUND_TOOL):
        return handler(event)
    ctx = _seat(event)
    if not (ctx and envvars.team_allowed() and upkeep.is_online(ctx.bus)):
        return handler(event)
    if event.name in SILENT:
        with committing_at_once():
            said = handler(event)
            background.briefly(ctx.bus, exchange.mirror_of(ctx.bus))
        return said
    # A store that cannot be written still gives its briefing.
    with suppress(*failures.STORE_ERRORS), committing_at_once():
        _exchange(ctx, event)
        if event.name in (names.AFTER_TOOL, *STOPPING):
            schedule.wake_if_due(schedule.AT_WORK_EVERY_S)
    said = handler(event)
    is_heard = event.name in STARTING and not isinstance(event, fallbacks.UnheardEvent)
    # Other answers go as they are: a refusal is known by its type.
    notice = _notice(ctx, event) if is_heard else ""
    return f"{notice}\n{said}".rstrip("\n") if notice else said


def _seat(event: HookEvent) -> BusContext | None:
    if event.name in STARTING:
        is_new = event.name == names.SESSION_START and event.cause == "startup"
        return session_lookup.known_or_new(event, settle_anew=is_new)
    return session_lookup.known(event)


def _exchange(ctx: BusContext, event: HookEvent) -> None:
    mirror = exchange.mirror_of(ctx.bus)
    if event.name in names.AROUND_TOOL or (event.name == fallbacks.MODEL_CALL and not event.cause):
        if not _tool_has_to_ask(ctx, event, mirror):
            return
    elif not background.is_worth_trying(mirror):
        return
    is_new = ctx.session is None
    _report(ctx, event)
    background.briefly(ctx.bus, mirror)
    if is_new and ctx.session:
        _start_from_now(event)


def _tool_has_to_ask(ctx: BusContext, event: HookEvent, mirror: Mirror) -> bool:
    """Others must hear at once of a file's first edit. All else can wait a moment."""
    if mirror.away_since or not ctx.bus.is_on:
        return False
    if event.name == names.BEFORE_TOOL and not event.files:
        return False
    if event.name == names.AFTER_TOOL and event.succeeded:
        for file in event.files:
            edits.record(ctx, file)
    is_due = not mirror.was_tried_within(TOOLS_ASK_EVERY_S)
    return is_due or outbox.due().filter(bus=ctx.bus.pk).exists()


def _report(ctx: BusContext, event: HookEvent) -> None:
    if event.name == names.SESSION_START and event.session_id:
        sessions.start(ctx, event.cause, event.transcript_path, event.client_pid)
        caller.current().state.session_started = True
    elif event.name == names.PROMPT and ctx.session is None and event.session_id:
        sessions.start(ctx, "", event.transcript_path, event.client_pid)
    elif event.name == names.PROMPT and ctx.session and event.prompt:
        sessions.prompted(ctx)
    elif event.name in STOPPING and ctx.session:
        sessions.set_state(ctx, State.WAITING, idle=True)


def _start_from_now(event: HookEvent) -> None:
    """It joined a stale copy. Notes for its role may have been delivered on another machine."""
    with writing():
        session = context.known_session(event.session_id)
        if session and not session.former_ids:
            delivered = context.delivered_to_role(session.bus, session.role)
            context.update_session(session, cursor=session.bus.last_seq, inbox_cursor=delivered)


def _notice(ctx: BusContext, event: HookEvent) -> str:
    """Once for each session and outage, and once more at its end."""
    mirror, session = exchange.mirror_of(ctx.bus), context.known_session(event.session_id)
    is_away = bool(mirror.away_since)
    if session is None or session.knows_of_outage == is_away:
        return ""
    with suppress(*failures.STORE_ERRORS), writing():
        context.update_session(session, knows_of_outage=is_away)
    if not is_away:
        return "aisquare: The team server is back."
    what = "is away" if mirror.away_code == transport.AWAY else "refuses this machine"
    return f"aisquare: The team server {what}. {frames.inline(mirror.away_message, 200)} {STALE}"
