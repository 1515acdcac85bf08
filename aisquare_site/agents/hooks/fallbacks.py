"""Events and handlers for clients that lack a hook, or discard a hook's output."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

from django.utils import timezone

from aisquare_site.agents.hooks import events, session_lookup
from aisquare_site.agents.hooks.events import HookEvent
from bus import context
from bus.context import BusContext
from memory.core import frames, intake, limits
from memory.models import Prompt
from memory.projects import traffic
from memory.store.transactions import writing

COMPACTING = "pre-compact"
MODEL_CALL = "pre-model-call"
LAST_MODEL_CALL = "loop-end"
# The cause of a model call that opens a turn.
NEW_TURN = "turn"
JUST_EDITED = timedelta(minutes=1)

Handlers = Mapping[str, Callable[[HookEvent], str]]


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
    return {
        COMPACTING: compacting,
        MODEL_CALL: partial(model_call, usual),
        LAST_MODEL_CALL: partial(last_model_call, usual),
    }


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
