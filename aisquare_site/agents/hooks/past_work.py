"""Adds hand-offs and precedents from earlier sessions to the hooks' answers.

An error here is logged and costs only that text. It never fails the hook.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from aisquare_site.agents.briefing import compose, handoff, ledger, precedents
from aisquare_site.agents.briefing.compose import Briefing
from aisquare_site.agents.hooks import fallbacks, faults, session_lookup
from aisquare_site.agents.hooks.events import HookEvent
from bus.context import BusContext
from bus.traces import edits
from memory.core import frames, limits, text
from memory.store.busy import writing_if_free
from memory.transcripts.retrieval import precedents as retrieval

AFTER_COMPACTION = "hand-off"


def handoff_for(event: HookEvent, ctx: BusContext) -> handoff.Handoff:
    """Return the hand-off for a starting session, or an empty one after an error."""
    with faults.recorded(event.name):
        return handoff.for_start(ctx, event.cause, event.client_pid)
    return handoff.Handoff()


def at_prompt(
    event: HookEvent, find_context: Callable[[], BusContext], picked: Briefing
) -> Briefing:
    """Return a prompt's precedents, in the room that the `picked` entries leave."""
    is_heard = not (isinstance(event, fallbacks.UnheardEvent) or event.in_subagent)
    if is_heard and retrieval.has_subject(event.prompt):
        with faults.recorded(event.name):
            return precedents.for_prompt(find_context(), event.prompt, text.size(picked.text))
    return Briefing("", 0)


def record(ctx: BusContext, sent: Briefing) -> None:
    if sent.text:
        compose.record(ctx, sent, precedents.TRIGGER)


def after_compaction(event: HookEvent, ctx: BusContext) -> str:
    """Return the session's own hand-off, if its client fired no session start after compacting.

    Call it before the prompt is recorded.
    """
    session = ctx.session
    if not session or session.context_since <= session.last_prompt_at:
        return ""
    sent = ledger.of(ctx)
    if sent.briefing is not None or sent.turns or isinstance(event, fallbacks.UnheardEvent):
        return ""
    own = handoff_for(replace(event, cause=handoff.COMPACT), ctx)
    if not own.is_own:
        return ""
    section = own.section(limits.DELTA_BYTES)
    said = frames.frame(frames.MEMORY_TAG, [section.heading, section.items[0].line])
    told = Briefing(said, limits.DELTA_BYTES, section.items, headings={0: section.heading})
    compose.record(ctx, told, AFTER_COMPACTION)
    return said


def at_file(event: HookEvent) -> str:
    """Return the precedent of a file that the session reads or edits, and record it."""
    files = (event.reads or event.files)[: precedents.FILES_AT_ONCE]
    if not files or event.in_subagent or isinstance(event, fallbacks.UnheardEvent):
        return ""
    with faults.recorded(event.name):
        if not (ctx := session_lookup.known(event)):
            return ""
        for spot in filter(None, (edits.locate_file(ctx, file) for file in files)):
            if spot.project_id != ctx.place.project.pk:
                continue
            if (sent := precedents.for_file(ctx, spot.path)).text:
                with writing_if_free() as is_free:
                    if not precedents.is_still_due(ctx, sent):
                        continue
                    if is_free:
                        record(ctx, sent)
                return sent.text
    return ""
