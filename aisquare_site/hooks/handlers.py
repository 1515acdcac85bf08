"""What each hook does. A handler gives the text for the model, which is usually empty."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from aisquare_site.briefing import compose, corrections, picks
from aisquare_site.connectors import schedule as connectors
from aisquare_site.hooks import (
    committing,
    directives,
    fallbacks,
    faults,
    idling,
    past,
    seating,
    tools,
)
from aisquare_site.hooks import event as names
from aisquare_site.hooks.event import HookEvent
from aisquare_site.sync.client import schedule as sync
from bus import liveness, sessions, turns
from bus.models import Session, State
from bus.seats import Seat
from memory import projects, retention, traffic
from memory.core import caller
from memory.jobs import wake_worker
from memory.models.projects import storable
from memory.store import failures
from memory.store.transactions import writing
from memory.transcripts import ending, scans
from snapshots import following
from snapshots.staleness import jobs as staleness


def session_start(event: HookEvent) -> str:
    """A store that cannot be written still gives its briefing."""
    seat = seating.known_or_new(event, settle_anew=event.cause == "startup")
    # Before the write lock is taken, since it may read a transcript.
    corrected, handoff = "", past.handoff_for(event, seat)
    try:
        with writing():
            if event.session_id and not caller.current().memo.pop(names.STARTED, False):
                sessions.start(seat, event.cause, event.transcript_path, event.client_pid)
            liveness.sweep(seat.bus)
            following.session_passed(seat.place.project)
            if event.cause == "resume":
                corrected = corrections.deliver(seat)
            corrections.mark_current(seat)
            sent = compose.briefing(seat, warning=faults.pending_warning(), handoff=handoff)
            compose.record(seat, sent, event.name)
            scans.keep_up(seat.actor.user_id, seat.place, scans.AT_START)
            retention.wake_if_due()
            connectors.wake_if_due()
            sync.wake_if_due()
        staleness.wake_if_behind(seat.place.project.pk)
    except failures.STORE_ERRORS as problem:
        warning = faults.warning(faults.record(event.name, problem))
        seat = seating.known_or_new(event)
        if seat.session is None and event.session_id:
            seat.session = Session(event.session_id, bus=seat.bus, role=seat.actor.role)
        sent = compose.briefing(seat, warning=warning, handoff=handoff)
    faults.mark_reported()
    return "\n".join(filter(None, [corrected, sent.text]))


def prompt(event: HookEvent) -> str:
    find_seat = cache(lambda: seating.known_or_new(event))
    picked, heard = _picks(event, find_seat), directives.heard(event)
    earlier = past.at_prompt(event, find_seat, picked)
    with writing():
        seat = seating.known_or_new(event)
        thread = past.after_compaction(event, seat)
        if seat.session and event.prompt:
            # An interrupted turn reports no stop.
            turns.finish(seat)
            sessions.prompted(seat)
        elif seat.session:
            # Only a person's prompt answers a call for a person.
            state = State.ATTENTION if seat.session.state == State.ATTENTION else State.WORKING
            sessions.set_state(seat, state, idle=False)
        elif event.session_id:
            sessions.start(seat, "", event.transcript_path, event.client_pid)
        captured = traffic.capture_prompt(
            seat.actor, seat.place, event.prompt, event.deferred_at, scripted=event.scripted
        )
        saved = directives.apply(event, seat, heard)
        sync.wake_if_due()
        if isinstance(event, fallbacks.Unheard):
            return ""
        corrected, sent = corrections.deliver(seat), compose.delta(seat)
        compose.record(seat, sent, event.name)
        picks.record(seat, picked, captured)
        past.record(seat, earlier)
    return "\n".join(filter(None, [saved, corrected, sent.text, thread, picked.text, earlier.text]))


def notification(event: HookEvent) -> str:
    if event.needs_person and (seat := seating.known(event)):
        sessions.set_state(seat, State.ATTENTION, event.message)
    elif event.is_idle and (seat := seating.known(event)):
        # No stop is reported after the user interrupts a turn, so this may be the first we hear.
        assert seat.session
        if not seat.session.is_idle:
            sessions.set_state(seat, State.WAITING, idle=True)
    return ""


def session_end(event: HookEvent) -> str:
    with writing():
        if seat := seating.known(event):
            turns.finish(seat)
            sessions.end(seat, event.cause, event.transcript_path)
            following.session_passed(seat.place.project)
            sync.wake_if_due()
            if seat.bus.last_seq:
                wake_worker()
        elif event.session_id and os.path.isfile(event.transcript_path):
            # It began before we were connected.
            seat = seating.known_or_new(event)
            project_id, path = (
                projects.register(seat.place).pk,
                storable(Path(event.transcript_path)),
            )
            ending.request(seat.actor.user_id, project_id, event.agent, event.session_id, path)
    return ""


HANDLERS: dict[str, Callable[[HookEvent], str]] = {
    names.SESSION_START: session_start,
    names.PROMPT: prompt,
    names.STOP: idling.stop,
    names.NOTIFICATION: notification,
    names.SESSION_END: session_end,
    names.BEFORE_TOOL: tools.before_tool,
    names.AFTER_TOOL: tools.after_tool,
    names.SUBAGENT_START: tools.subagent_start,
    names.WAIT: idling.wait,
    committing.COMMIT: committing.committed,
}
HANDLERS |= fallbacks.handlers(HANDLERS)


def _picks(event: HookEvent, find_seat: Callable[[], Seat]) -> compose.Briefing:
    """A search that fails must not cost the session its news."""
    if not isinstance(event, fallbacks.Unheard):
        with faults.recorded(event.name):
            return picks.choose(event.prompt, find_seat)
    return picks.nothing()
