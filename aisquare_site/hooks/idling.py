"""The hooks that keep a team going: the offer at a stop, and the waiter behind an idle session."""

import os
import time
from contextlib import suppress
from pathlib import Path

from django.db import OperationalError

from aisquare_site.briefing import compose, nudges
from aisquare_site.hooks import fallbacks, seating
from aisquare_site.hooks.event import LONGEST_WAIT_S, HookEvent
from bus import envvars, freshness, liveness, seats, sessions, turns, waking
from bus.models import State
from bus.seats import Seat
from memory.core import caller, ids, presence
from memory.store import location
from memory.store.changes import each_change
from memory.store.transactions import writing
from memory.transcripts import scans
from snapshots.staleness import jobs as staleness

LOOK_EVERY_S = 2
# The session-start hook runs beside its waiter, and may not have registered the session yet.
REGISTRATION_WAIT_S = 20
# A client launched with a prompt sends it at once, and needs no waking.
START_GRACE_S = 1


def stop(event: HookEvent) -> str:
    with writing():
        if not (seat := seating.known(event)):
            return ""
        sessions.set_state(seat, State.WAITING, idle=True)
        turns.finish(seat, event.closing_words)
        staleness.wake_if_behind(seat.place.project.pk)
        scans.keep_up(seat.actor.user_id, seat.place, scans.AT_STOP)
        if isinstance(event, fallbacks.Unheard) or not waking.is_possible(seat):
            return ""
        liveness.sweep(seat.bus)
        return _offer(seating.known(event) or seat, event)


def wait(event: HookEvent) -> str:
    """Sleep until the idle session has something to do, and give the text that wakes it."""
    if not (
        event.attended and event.session_id and envvars.waking_wanted() and envvars.team_allowed()
    ):
        return ""
    if not (envvars.role() or event.cause == sessions.CLEAR or _may_be_woken(seating.known(event))):
        return ""
    caller.current().require_own_process()
    with presence.announced(presence.WAITER) as sign:
        return _sleep(event, sign)


def _sleep(event: HookEvent, sign: Path | None) -> str:
    token, parent = _take_over(event), os.getppid()
    store = location.anchor().stat().st_ino
    for _ in each_change(LONGEST_WAIT_S if token else 0, LOOK_EVERY_S):
        if os.getppid() != parent or not _is_same_file(store) or presence.is_dismissed(sign):
            break
        # A store that is locked for a while is no reason to leave the session asleep for good.
        with suppress(OperationalError):
            seat = seating.on_team(event)
            if not (seat and seat.session) or seat.session.ended_at or seat.session.waiter != token:
                break
            if said := _look(seat, event):
                return said
    return ""


def _may_be_woken(seat: Seat | None) -> bool:
    session = seat and seat.session
    return bool(seat and session and seat.bus.is_on and (session.role or session.asking_since))


def _take_over(event: HookEvent) -> str:
    """Become the session's one waiter. Earlier ones see that, and leave."""
    if event.cause:
        time.sleep(START_GRACE_S)
    for _ in each_change(REGISTRATION_WAIT_S, LOOK_EVERY_S):
        if (seat := seating.known(event)) and seat.session and not seat.session.ended_at:
            if not _may_be_woken(seat):
                break
            with writing():
                seats.update_session(seat.session, waiter=ids.new("wait"))
                seat = seating.known(event) or seat
                assert seat.session
                if seat.session.is_idle and seat.session.state == State.WORKING:
                    sessions.set_state(seat, State.WAITING, idle=True)
            return seat.session.waiter
    return ""


def _look(seat: Seat, event: HookEvent) -> str:
    assert seat.session
    freshness.watch(seat.bus)
    if not seat.session.is_idle:
        return ""
    caller.current().memo.pop("config", None)
    reason = waking.find(seat)
    if reason is None or (reason.withheld and seat.session.state == State.ATTENTION):
        return ""
    with writing():
        now = seating.known(event)
        assert now and now.session
        is_still_ours = now.session.is_idle and now.session.waiter == seat.session.waiter
        return _offer(now, event) if is_still_ours else ""


def _offer(seat: Seat, event: HookEvent) -> str:
    if not (reason := waking.offer(seat)):
        return ""
    sent = nudges.messages(seat, reason.task)
    compose.record(seat, sent, event.name)
    return sent.text


def _is_same_file(inode: int) -> bool:
    try:
        return location.anchor().stat().st_ino == inode
    except OSError:
        return False
