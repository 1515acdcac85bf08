"""A hook's part when its bus is on a team server.

A handler runs under the write lock, so the server is asked before it. What the server must hear
with that exchange is saved ahead of the handler too; doing any of it twice does no harm.
"""

from collections.abc import Callable
from contextlib import suppress

from aisquare_site.hooks import event as names
from aisquare_site.hooks import fallbacks, seating
from aisquare_site.hooks.event import HookEvent
from aisquare_site.sync.client import schedule
from bus import edits, envvars, freshness, seats, sessions
from bus.models import Mirror, State
from bus.relay import exchange, following, outbox
from bus.seats import Seat
from memory.core import caller, framing, transport
from memory.store import failures
from memory.store.transactions import committing_at_once, writing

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
    seat = _seat(event)
    if not (seat and envvars.team_allowed() and freshness.is_online(seat.bus)):
        return handler(event)
    if event.name in SILENT:
        with committing_at_once():
            said = handler(event)
            following.briefly(seat.bus, exchange.mirror_of(seat.bus))
        return said
    # A store that cannot be written still gives its briefing.
    with suppress(*failures.STORE_ERRORS), committing_at_once():
        _exchange(seat, event)
        if event.name in (names.AFTER_TOOL, *STOPPING):
            schedule.wake_if_due(schedule.AT_WORK_EVERY_S)
    said = handler(event)
    is_heard = event.name in STARTING and not isinstance(event, fallbacks.Unheard)
    # Other answers go as they are: a refusal is known by its type.
    notice = _notice(seat, event) if is_heard else ""
    return f"{notice}\n{said}".rstrip("\n") if notice else said


def _seat(event: HookEvent) -> Seat | None:
    if event.name in STARTING:
        is_new = event.name == names.SESSION_START and event.cause == "startup"
        return seating.known_or_new(event, settle_anew=is_new)
    return seating.known(event)


def _exchange(seat: Seat, event: HookEvent) -> None:
    mirror = exchange.mirror_of(seat.bus)
    if event.name in names.AROUND_TOOL or (event.name == fallbacks.MODEL_CALL and not event.cause):
        if not _tool_has_to_ask(seat, event, mirror):
            return
    elif not following.is_worth_trying(mirror):
        return
    is_new = seat.session is None
    _report(seat, event)
    following.briefly(seat.bus, mirror)
    if is_new and seat.session:
        _start_from_now(event)


def _tool_has_to_ask(seat: Seat, event: HookEvent, mirror: Mirror) -> bool:
    """Others must hear at once of a file's first edit. All else can wait a moment."""
    if mirror.away_since or not seat.bus.is_on:
        return False
    if event.name == names.BEFORE_TOOL and not event.files:
        return False
    if event.name == names.AFTER_TOOL and event.succeeded:
        for file in event.files:
            edits.record(seat, file)
    is_due = not mirror.was_tried_within(TOOLS_ASK_EVERY_S)
    return is_due or outbox.due().filter(bus=seat.bus.pk).exists()


def _report(seat: Seat, event: HookEvent) -> None:
    if event.name == names.SESSION_START and event.session_id:
        sessions.start(seat, event.cause, event.transcript_path, event.client_pid)
        caller.current().memo[names.STARTED] = True
    elif event.name == names.PROMPT and seat.session is None and event.session_id:
        sessions.start(seat, "", event.transcript_path, event.client_pid)
    elif event.name == names.PROMPT and seat.session and event.prompt:
        sessions.prompted(seat)
    elif event.name in STOPPING and seat.session:
        sessions.set_state(seat, State.WAITING, idle=True)


def _start_from_now(event: HookEvent) -> None:
    """It joined a stale copy. Notes for its role may have been delivered on another machine."""
    with writing():
        session = seats.known_session(event.session_id)
        if session and not session.former_ids:
            delivered = seats.delivered_to_role(session.bus, session.role)
            seats.update_session(session, cursor=session.bus.last_seq, inbox_cursor=delivered)


def _notice(seat: Seat, event: HookEvent) -> str:
    """Once for each session and outage, and once more at its end."""
    mirror, session = exchange.mirror_of(seat.bus), seats.known_session(event.session_id)
    is_away = bool(mirror.away_since)
    if session is None or session.knows_of_outage == is_away:
        return ""
    with suppress(*failures.STORE_ERRORS), writing():
        seats.update_session(session, knows_of_outage=is_away)
    if not is_away:
        return "aisquare: The team server is back."
    what = "is away" if mirror.away_code == transport.AWAY else "refuses this machine"
    return f"aisquare: The team server {what}. {framing.inline(mirror.away_message, 200)} {STALE}"
