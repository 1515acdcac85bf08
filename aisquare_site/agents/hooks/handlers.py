"""Maps each hook's name to its handler, and holds the handlers for sessions and prompts.

A handler returns the text for the model, which is usually empty.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from aisquare_site.agents import signals
from aisquare_site.agents.briefing import compose, corrections, prompt_recall
from aisquare_site.agents.hooks import (
    directives,
    events,
    fallbacks,
    faults,
    idle,
    past_work,
    post_commit,
    session_lookup,
    tool_calls,
)
from aisquare_site.agents.hooks.events import HookEvent
from bus.context import BusContext
from bus.models import Session, State
from bus.presence import liveness, sessions
from bus.traces import turns
from memory.background import wake_worker
from memory.core import caller
from memory.embeddings import notices
from memory.entries import retention
from memory.models.projects import storable
from memory.projects import places, traffic
from memory.store import failures
from memory.store.transactions import writing
from memory.sync.client import schedule as sync
from memory.transcripts import ended_sessions, scans
from snapshots import tracker
from snapshots.staleness import schedule as staleness


def session_start(event: HookEvent) -> str:
    """Register the session and return its briefing, even if the store cannot be written."""
    ctx = session_lookup.known_or_new(event, settle_anew=event.cause == "startup")
    # Before the write lock is taken, since it may read a transcript.
    corrected, handoff = "", past_work.handoff_for(event, ctx)
    warning = faults.pending_warning()
    if notice := "" if warning else notices.pending():
        warning = f"aisquare: tell the user once, and leave the choice to them. {notice}"
    try:
        with writing():
            state = caller.current().state
            was_started, state.session_started = state.session_started, False
            if event.session_id and not was_started:
                start = sessions.start_busy if event.races_prompt else sessions.start
                start(ctx, event.cause, event.transcript_path, event.client_pid)
            liveness.sweep(ctx.bus)
            tracker.session_passed(ctx.place.project)
            if event.cause == "resume":
                corrected = corrections.deliver(ctx)
            corrections.mark_current(ctx)
            sent = compose.briefing(ctx, warning=warning, handoff=handoff)
            if event.races_prompt:
                # So the prompt's hook, whose answer does arrive, tells the team's news again.
                sent.heard = None
            compose.record(ctx, sent, event.name)
            scans.request_if_stale(ctx.actor.user_id, ctx.place, scans.AT_START)
            retention.wake_if_due()
            signals.session_started.send(None, ctx=ctx)
            sync.wake_if_due()
        staleness.wake_if_behind(ctx.place.project.pk)
        if notice:
            notices.mark_told()
    except failures.STORE_ERRORS as problem:
        warning = faults.warning(faults.record(event.name, problem))
        ctx = session_lookup.known_or_new(event)
        if ctx.session is None and event.session_id:
            ctx.session = Session(event.session_id, bus=ctx.bus, role=ctx.actor.role)
        sent = compose.briefing(ctx, warning=warning, handoff=handoff)
    faults.mark_reported()
    return "\n".join(filter(None, [corrected, sent.text]))


def prompt(event: HookEvent) -> str:
    """Record the prompt, and return corrections, team news, related entries and precedents."""
    find_context = cache(lambda: session_lookup.known_or_new(event))
    picked, heard = _picks(event, find_context), directives.heard(event)
    earlier = past_work.at_prompt(event, find_context, picked)
    with writing():
        ctx = session_lookup.known_or_new(event)
        thread = past_work.after_compaction(event, ctx)
        if ctx.session and event.prompt:
            # An interrupted turn reports no stop.
            turns.finish(ctx)
            sessions.prompted(ctx)
        elif ctx.session:
            # This prompt came from the client itself. Only a person's prompt clears ATTENTION.
            state = State.ATTENTION if ctx.session.state == State.ATTENTION else State.WORKING
            sessions.set_state(ctx, state, idle=False)
        elif event.session_id:
            sessions.start(ctx, "", event.transcript_path, event.client_pid)
        captured = traffic.capture_prompt(
            ctx.actor, ctx.place, event.prompt, event.deferred_at, scripted=event.scripted
        )
        saved = directives.apply(event, ctx, heard)
        sync.wake_if_due()
        if isinstance(event, fallbacks.UnheardEvent):
            return ""
        corrected, sent = corrections.deliver(ctx), compose.delta(ctx)
        compose.record(ctx, sent, event.name)
        prompt_recall.record(ctx, picked, captured)
        past_work.record(ctx, earlier)
    return "\n".join(filter(None, [saved, corrected, sent.text, thread, picked.text, earlier.text]))


def notification(event: HookEvent) -> str:
    """Record that the session needs a person, or has gone idle."""
    if event.needs_person and (ctx := session_lookup.known(event)):
        sessions.set_state(ctx, State.ATTENTION, event.message)
    elif event.is_idle and (ctx := session_lookup.known(event)):
        # No stop is reported after the user interrupts a turn, so this may be the first we hear.
        assert ctx.session
        if not ctx.session.is_idle:
            sessions.set_state(ctx, State.WAITING, idle=True)
    return ""


def session_end(event: HookEvent) -> str:
    """End the session, and ask for its transcript to be read."""
    with writing():
        if ctx := session_lookup.known(event):
            turns.finish(ctx)
            sessions.end(ctx, event.cause, event.transcript_path)
            tracker.session_passed(ctx.place.project)
            sync.wake_if_due()
            if ctx.bus.last_seq:
                wake_worker()
        elif event.session_id and os.path.isfile(event.transcript_path):
            # The session began before the hooks were installed, so only its transcript is known.
            ctx = session_lookup.known_or_new(event)
            project_id, path = (
                places.register(ctx.place).pk,
                storable(Path(event.transcript_path)),
            )
            ended_sessions.request(
                ctx.actor.user_id, project_id, event.agent, event.session_id, path
            )
    return ""


HANDLERS: dict[str, Callable[[HookEvent], str]] = {
    events.SESSION_START: session_start,
    events.PROMPT: prompt,
    events.STOP: idle.stop,
    events.NOTIFICATION: notification,
    events.SESSION_END: session_end,
    events.BEFORE_TOOL: tool_calls.before_tool,
    events.AFTER_TOOL: tool_calls.after_tool,
    events.SUBAGENT_START: tool_calls.subagent_start,
    events.WAIT: idle.wait,
    # A lambda, so that the agents' hooks do not run this module.
    events.COMMIT: lambda event: post_commit.committed(event),
}
HANDLERS |= fallbacks.handlers(HANDLERS)


def _picks(event: HookEvent, find_context: Callable[[], BusContext]) -> compose.Briefing:
    """Return the entries that the prompt brings up. A failed search must not fail the hook."""
    if not isinstance(event, fallbacks.UnheardEvent):
        with faults.recorded(event.name):
            return prompt_recall.choose(event.prompt, find_context)
    return prompt_recall.nothing()
