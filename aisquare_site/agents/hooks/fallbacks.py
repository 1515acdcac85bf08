"""Hooks for clients that lack an event, or discard what a hook says at one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from pathlib import Path

from django.utils import timezone

from aisquare_site.agents.hooks import events as names
from aisquare_site.agents.hooks import session_lookup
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


@dataclass(frozen=True)
class UnheardEvent(HookEvent):
    """No answer to it reaches the model, so nothing may be offered or marked as delivered."""


@dataclass(frozen=True)
class LateWarningEvent(HookEvent):
    """A finished tool call, before which no hook could warn of a teammate's edit."""


def unheard(event: HookEvent) -> UnheardEvent:
    return UnheardEvent(**vars(event))


def warning_afterwards(event: HookEvent) -> HookEvent:
    """For a client in which a hook before a tool can refuse the call, but say nothing else."""
    return unheard(event) if event.name == names.BEFORE_TOOL else LateWarningEvent(**vars(event))


def handlers(usual: Handlers) -> Handlers:
    return {
        COMPACTING: compacting,
        MODEL_CALL: partial(model_call, usual),
        LAST_MODEL_CALL: partial(last_model_call, usual),
    }


def compacting(event: HookEvent) -> str:
    """No session start follows, so the next prompt brings back the role, claims and board."""
    if (ctx := session_lookup.known(event)) and ctx.session:
        with writing():
            context.update_session(ctx.session, knows_team=False, context_since=timezone.now())
    return ""


def model_call(usual: Handlers, event: HookEvent) -> str:
    """Stands in for the session's start, its prompts and its news after a tool."""
    if not event.session_id:
        return ""
    ctx, steps = session_lookup.known(event), []
    if not (ctx and ctx.session) or ctx.session.ended_at:
        steps.append(replace(event, name=names.SESSION_START, cause="resume" if ctx else ""))
    if event.cause == NEW_TURN:
        steps.append(replace(event, name=names.PROMPT, prompt=_unrecorded(ctx, event)))
    elif ctx and ctx.session:
        edits = ctx.session.edits.filter(edited_at__gt=timezone.now() - JUST_EDITED)
        files = tuple(Path(edit.checkout, edit.path) for edit in edits.order_by("-edited_at")[:5])
        steps.append(warning_afterwards(replace(event, name=names.AFTER_TOOL, files=files)))
    return "\n".join(filter(None, [usual[step.name](step) for step in steps]))


def last_model_call(usual: Handlers, event: HookEvent) -> str:
    """A stop, at which the turn's prompt may be seen for the first time."""
    if (ctx := session_lookup.known(event)) and (prompt := _unrecorded(ctx, event)):
        traffic.capture_prompt(ctx.actor, ctx.place, prompt)
    return usual[names.STOP](replace(event, name=names.STOP))


def _unrecorded(ctx: BusContext | None, event: HookEvent) -> str:
    """These events repeat the latest prompt, which is news only once."""
    if not (ctx and event.prompt):
        return event.prompt
    typed = frames.strip_injected(event.prompt[: traffic.SCANNED_CHARS])
    own = Prompt.objects.filter(project=ctx.place.project, session_id=event.session_id)
    latest = own.order_by("-pk").values_list("text", flat=True).first()
    return "" if latest == intake.excerpt(typed, limits.PROMPT_CHARS) else event.prompt
