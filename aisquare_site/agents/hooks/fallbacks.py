"""Events and handlers for clients that lack a hook, or discard a hook's output."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

from django.utils import timezone

from aisquare_site.agents.briefing import ledger
from aisquare_site.agents.hooks import events, session_lookup
from aisquare_site.agents.hooks.events import HookEvent
from bus import context
from bus.context import BusContext
from memory.core import frames, intake, limits
from memory.models import Injection, Prompt
from memory.projects import traffic
from memory.store.busy import writing_if_free
from memory.store.transactions import writing

COMPACTING = "pre-compact"
MODEL_CALL = "pre-model-call"
LAST_MODEL_CALL = "loop-end"
# The cause of a model call that opens a turn.
NEW_TURN = "turn"
JUST_EDITED = timedelta(minutes=1)

Handler = Callable[[HookEvent], str]
Handlers = Mapping[str, Handler]


class UnheardEvent(HookEvent):
    """An event whose answer never reaches the model, so nothing is offered or marked as sent."""


class LateWarningEvent(HookEvent):
    """A finished tool call, whose answer also carries what could not be said before it ran."""


def unheard(event: HookEvent) -> UnheardEvent:
    return UnheardEvent(**vars(event))


def warning_afterwards(event: HookEvent) -> HookEvent:
    """Mark a tool event of a client whose hook before a tool can deny the call but add no text."""
    return unheard(event) if event.name == events.BEFORE_TOOL else LateWarningEvent(**vars(event))


def handlers(usual: Handlers) -> Handlers:
    """Return the fallback handlers by hook name. `usual` holds the ordinary ones that they call."""
    start = usual[events.SESSION_START]
    return {
        events.SESSION_START: partial(unsure_start, start),
        events.PROMPT: partial(after_a_briefing, start, usual[events.PROMPT]),
        events.AFTER_TOOL: partial(after_a_briefing, start, usual[events.AFTER_TOOL]),
        COMPACTING: compacting,
        MODEL_CALL: partial(model_call, usual),
        LAST_MODEL_CALL: partial(last_model_call, usual),
    }


def unsure_start(start: Handler, event: HookEvent) -> str:
    """Brief a session. If its client may drop the answer, count none of it as received."""
    if not event.briefs_twice:
        return start(event)
    if _is_briefed(session_lookup.known(event)):
        # Its first prompt overtook this hook.
        return ""
    said = start(event)
    with writing_if_free() as is_free:
        if is_free and (ctx := session_lookup.known(event)) and ctx.session:
            context.update_session(ctx.session, knows_team=False, context_since=timezone.now())
    return said


def after_a_briefing(start: Handler, handler: Handler, event: HookEvent) -> str:
    """Answer an event, first briefing its session if no briefing is sure to be in its context."""
    if not (event.briefs_twice and event.session_id):
        return handler(event)
    ctx = session_lookup.known(event)
    # A tool call of an unknown session may be a subagent's.
    if _is_briefed(ctx) or not (ctx or event.name == events.PROMPT):
        return handler(event)
    earlier = Injection.objects.filter(session_id=event.session_id, trigger=events.SESSION_START)
    cause = "compact" if earlier.count() > 1 else ""
    briefing = start(replace(event, name=events.SESSION_START, cause=cause))
    return "\n".join(filter(None, [briefing, handler(event)]))


def _is_briefed(ctx: BusContext | None) -> bool:
    is_open = ctx and ctx.session and not ctx.session.ended_at
    return bool(ctx and is_open and ledger.of(ctx).briefing is not None)


def compacting(event: HookEvent) -> str:
    """Note that the context was reset, for a client that fires no session start afterwards.

    The next prompt then repeats the session's role, claims and board.
    """
    if (ctx := session_lookup.known(event)) and ctx.session:
        with writing():
            context.update_session(ctx.session, knows_team=False, context_since=timezone.now())
    return ""


def model_call(usual: Handlers, event: HookEvent) -> str:
    """Run the session-start, prompt or after-tool handlers that this model call stands for."""
    if not event.session_id:
        return ""
    ctx, steps = session_lookup.known(event), []
    if not (ctx and ctx.session) or ctx.session.ended_at:
        steps.append(replace(event, name=events.SESSION_START, cause="resume" if ctx else ""))
    if event.cause == NEW_TURN:
        steps.append(replace(event, name=events.PROMPT, prompt=_unrecorded(ctx, event)))
    elif ctx and ctx.session:
        edits = ctx.session.edits.filter(edited_at__gt=timezone.now() - JUST_EDITED)
        files = tuple(Path(edit.checkout, edit.path) for edit in edits.order_by("-edited_at")[:5])
        steps.append(warning_afterwards(replace(event, name=events.AFTER_TOOL, files=files)))
    return "\n".join(filter(None, [usual[step.name](step) for step in steps]))


def last_model_call(usual: Handlers, event: HookEvent) -> str:
    """Handle a stop, first recording the turn's prompt if no earlier event carried it."""
    if (ctx := session_lookup.known(event)) and (prompt := _unrecorded(ctx, event)):
        traffic.capture_prompt(ctx.actor, ctx.place, prompt)
    return usual[events.STOP](replace(event, name=events.STOP))


def _unrecorded(ctx: BusContext | None, event: HookEvent) -> str:
    """Return the event's prompt unless it is recorded. These events repeat the latest one."""
    if not (ctx and event.prompt):
        return event.prompt
    typed = frames.strip_injected(event.prompt[: traffic.SCANNED_CHARS])
    own = Prompt.objects.filter(project=ctx.place.project, session_id=event.session_id)
    latest = own.order_by("-pk").values_list("text", flat=True).first()
    return "" if latest == intake.excerpt(typed, limits.PROMPT_CHARS) else event.prompt
