"""The handlers for the hooks before and after a tool call, and at a subagent's start."""

from aisquare_site.agents.briefing import compose, corrections, nudges
from aisquare_site.agents.hooks import (
    directives,
    fallbacks,
    faults,
    feedback,
    past_work,
    reminders,
    rules,
    session_lookup,
)
from aisquare_site.agents.hooks.events import HookEvent, ToolDenial
from bus import context
from bus.models import State
from bus.presence import liveness, sessions
from bus.tasks import checks
from bus.traces import edits, turns
from memory.store.busy import writing_if_free
from memory.store.transactions import writing


def before_tool(event: HookEvent) -> str:
    """Return rules, warnings and reminders for the call. A denied call gets only the denial."""
    ruled = rules.at_call(event, may_refuse=True)
    if isinstance(ruled, ToolDenial):
        return ruled
    with faults.recorded(event.name):
        is_check = event.command and checks.is_check(
            event.session_id, event.command, event.in_powershell
        )
        if is_check and (ctx := session_lookup.on_team(event)):
            checks.record_start(ctx)
    return _joined(ruled, _about_the_files(event))


def after_tool(event: HookEvent) -> str:
    """Record the call and return news, plus whatever this client could not show before it."""
    is_late = isinstance(event, fallbacks.LateWarningEvent)
    ruled = rules.at_call(event, may_refuse=False) if is_late else ""
    feedback.record(event)
    directives.log_answers(event)
    about = _about_the_files(event) if is_late else past_work.at_file(event)
    return _joined(ruled, about, _record_and_deliver(event))


def _joined(*texts: str) -> str:
    return "\n".join(filter(None, texts))


def _about_the_files(event: HookEvent) -> str:
    return _joined(_collision(event), reminders.before_edit(event), past_work.at_file(event))


def _collision(event: HookEvent) -> str:
    """Return a warning, once, that a teammate has edited the file. It never blocks the call."""
    if isinstance(event, fallbacks.UnheardEvent) or not event.files:
        return ""
    if not (ctx := session_lookup.on_team(event)):
        return ""
    for spot in filter(None, (edits.locate_file(ctx, file) for file in event.files)):
        if edits.collisions(ctx, spot):
            liveness.sweep(ctx.bus)
            if found := edits.collisions(ctx, spot):
                sent = nudges.collision(found, spot.checkout)
                with writing_if_free() as is_free:
                    if is_free:
                        edits.mark_warned(ctx, found)
                        compose.record(ctx, sent, event.name)
                return sent.text
    return ""


def _record_and_deliver(event: HookEvent) -> str:
    if not (ctx := session_lookup.known(event)):
        return ""
    if event.succeeded and event.files:
        turns.note_changes(ctx, event.files)
    # Keep news for the session itself, which does not see what its subagents are told.
    is_unheard = event.in_subagent or isinstance(event, fallbacks.UnheardEvent)
    news = _on_the_bus(event, ctx, is_unheard=is_unheard) if compose.hears_bus(ctx) else ""
    return "" if is_unheard else _joined(corrections.deliver(ctx), news)


def _on_the_bus(event: HookEvent, ctx: context.BusContext, *, is_unheard: bool) -> str:
    seen = None
    if event.command and event.succeeded is not None:
        with faults.recorded(event.name):
            seen = checks.observe(
                ctx,
                event.command,
                event.folder,
                succeeded=event.succeeded,
                in_powershell=event.in_powershell,
            )
    warning = nudges.uncounted(seen.warnings if seen else [])
    with writing():
        assert ctx.session
        if event.in_subagent and ctx.session.is_idle:
            context.touch(ctx.session)
        else:
            sessions.set_state(ctx, State.WORKING)
        if event.succeeded:
            for file in event.files:
                edits.record(ctx, file)
        if seen:
            checks.record(ctx, seen)
        if warning.text and not isinstance(event, fallbacks.UnheardEvent):
            compose.record(ctx, warning, event.name)
        if is_unheard or ctx.session.inbox_cursor >= ctx.bus.last_seq:
            return warning.text
        # Read the cursor again under the lock, so that parallel tool calls do not both deliver.
        ctx = session_lookup.known(event) or ctx
        sent = nudges.mid_turn(ctx)
        compose.record(ctx, sent, event.name)
    return _joined(warning.text, sent.text)


def subagent_start(event: HookEvent) -> str:
    """Return a subagent's short briefing."""
    if isinstance(event, fallbacks.UnheardEvent):
        return ""
    ctx = session_lookup.known_or_new(event)
    sent = nudges.subagent(ctx)
    if sent.text:
        compose.record_if_free(ctx, sent, event.name)
    return sent.text
