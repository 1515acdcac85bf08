"""The `stop` and `wait` hooks, which give an idle session its next task or message."""

import time
from contextlib import suppress
from pathlib import Path

from django.db import OperationalError

from aisquare_site.agents.briefing import compose, nudges
from aisquare_site.agents.hooks import fallbacks, session_lookup
from aisquare_site.agents.hooks.events import LONGEST_WAIT_S, HookEvent
from bus import backends, context, envvars
from bus.context import BusContext
from bus.delivery import wakeups
from bus.models import State
from bus.presence import liveness, sessions
from bus.traces import turns
from memory.core import caller, ids, pidfiles
from memory.core.system import processes
from memory.store import location
from memory.store.changes import each_change
from memory.store.transactions import writing
from memory.transcripts import scans
from snapshots.staleness import schedule as staleness

LOOK_EVERY_S = 2
# The session-start hook runs beside its waiter, and may not have registered the session yet.
REGISTRATION_WAIT_S = 20
# A client launched with a prompt sends it at once, and needs no waking.
START_GRACE_S = 1


def stop(event: HookEvent) -> str:
    """Mark the session idle. Return a task or message that should keep it going, if there is
    one.
    """
    with writing():
        if not (ctx := session_lookup.known(event)):
            return ""
        sessions.set_state(ctx, State.WAITING, idle=True)
        turns.finish(ctx, event.closing_words)
        staleness.wake_if_behind(ctx.place.project.pk)
        scans.request_if_stale(ctx.actor.user_id, ctx.place, scans.AT_STOP)
        if isinstance(event, fallbacks.UnheardEvent) or not wakeups.is_possible(ctx):
            return ""
        liveness.sweep(ctx.bus)
        return _offer(session_lookup.known(event) or ctx, event)


def wait(event: HookEvent) -> str:
    """Sleep until the idle session has something to do, and return the text that wakes it."""
    if not (
        event.attended and event.session_id and envvars.waking_wanted() and envvars.team_allowed()
    ):
        return ""
    if not (
        envvars.role()
        or event.cause == sessions.CLEAR
        or _may_be_woken(session_lookup.known(event))
    ):
        return ""
    caller.current().require_own_process()
    with pidfiles.announced(pidfiles.WAITER) as sign:
        return _sleep(event, sign)


def _sleep(event: HookEvent, sign: Path | None) -> str:
    token, parent = _take_over(event), processes.parent_pid()
    store = location.anchor().stat().st_ino
    for _ in each_change(LONGEST_WAIT_S if token else 0, LOOK_EVERY_S):
        if (
            processes.parent_pid() != parent
            or not _is_same_file(store)
            or pidfiles.is_dismissed(sign)
        ):
            break
        # A store that is locked for a while is no reason to leave the session asleep for good.
        with suppress(OperationalError):
            ctx = session_lookup.on_team(event)
            if not (ctx and ctx.session) or ctx.session.ended_at or ctx.session.waiter != token:
                break
            if said := _look(ctx, event):
                return said
    return ""


def _may_be_woken(ctx: BusContext | None) -> bool:
    session = ctx and ctx.session
    return bool(ctx and session and ctx.bus.is_on and (session.role or session.asking_since))


def _take_over(event: HookEvent) -> str:
    """Become the session's only waiter, and return our token. Earlier waiters see it and exit."""
    if event.cause:
        time.sleep(START_GRACE_S)
    for _ in each_change(REGISTRATION_WAIT_S, LOOK_EVERY_S):
        if (ctx := session_lookup.known(event)) and ctx.session and not ctx.session.ended_at:
            if not _may_be_woken(ctx):
                break
            with writing():
                context.update_session(ctx.session, waiter=ids.new("wait"))
                ctx = session_lookup.known(event) or ctx
                assert ctx.session
                if ctx.session.is_idle and ctx.session.state == State.WORKING:
                    sessions.set_state(ctx, State.WAITING, idle=True)
            return ctx.session.waiter
    return ""


def _look(ctx: BusContext, event: HookEvent) -> str:
    """Return the text that wakes the session, if it is still idle and there is a reason to."""
    assert ctx.session
    backends.current(ctx.bus).watch()
    if not ctx.session.is_idle:
        return ""
    caller.current().state.config = None
    reason = wakeups.find(ctx)
    if reason is None or (reason.withheld and ctx.session.state == State.ATTENTION):
        return ""
    with writing():
        now = session_lookup.known(event)
        assert now and now.session
        is_still_ours = now.session.is_idle and now.session.waiter == ctx.session.waiter
        return _offer(now, event) if is_still_ours else ""


def _offer(ctx: BusContext, event: HookEvent) -> str:
    if not (reason := wakeups.offer(ctx)):
        return ""
    sent = nudges.messages(ctx, reason.task)
    compose.record(ctx, sent, event.name)
    return sent.text


def _is_same_file(inode: int) -> bool:
    try:
        return location.anchor().stat().st_ino == inode
    except OSError:
        return False
