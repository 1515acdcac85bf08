"""The hooks around a tool call."""

from aisquare_site.briefing import compose, corrections, nudges
from aisquare_site.hooks import directives, fallbacks, feedback, past, reminders, rules, seating
from aisquare_site.hooks.event import HookEvent, Refusal
from bus import edits, liveness, seats, sessions, turns
from bus.models import State
from bus.tasks import checks
from memory.store.busy import writing_if_free
from memory.store.transactions import writing


def before_tool(event: HookEvent) -> str:
    """A call that is refused does not happen, so nothing else is said of it."""
    ruled = rules.at_call(event, may_refuse=True)
    return ruled if isinstance(ruled, Refusal) else _joined(ruled, _about_the_files(event))


def after_tool(event: HookEvent) -> str:
    """Where no hook could speak before the call, that is said with its result."""
    is_late = isinstance(event, fallbacks.Unwarned)
    ruled = rules.at_call(event, may_refuse=False) if is_late else ""
    feedback.record(event)
    directives.log_answers(event)
    about = _about_the_files(event) if is_late else past.at_file(event)
    return _joined(ruled, about, _record_and_deliver(event))


def _joined(*texts: str) -> str:
    return "\n".join(filter(None, texts))


def _about_the_files(event: HookEvent) -> str:
    return _joined(_collision(event), reminders.before_edit(event), past.at_file(event))


def _collision(event: HookEvent) -> str:
    """Warn once of a teammate's edit. It never blocks the call."""
    if isinstance(event, fallbacks.Unheard) or not event.files:
        return ""
    if not (seat := seating.on_team(event)):
        return ""
    for spot in filter(None, (edits.spot_of(seat, file) for file in event.files)):
        if edits.collisions(seat, spot):
            liveness.sweep(seat.bus)
            if found := edits.collisions(seat, spot):
                sent = nudges.collision(found, spot.checkout)
                with writing_if_free() as is_free:
                    if is_free:
                        edits.mark_warned(seat, found)
                        compose.record(seat, sent, event.name)
                return sent.text
    return ""


def _record_and_deliver(event: HookEvent) -> str:
    if not (seat := seating.known(event)):
        return ""
    if event.succeeded and event.files:
        turns.note_changes(seat, event.files)
    # What a subagent is told, its session never hears.
    is_unheard = event.in_subagent or isinstance(event, fallbacks.Unheard)
    news = _on_the_bus(event, seat, is_unheard=is_unheard) if compose.hears_bus(seat) else ""
    return "" if is_unheard else _joined(corrections.deliver(seat), news)


def _on_the_bus(event: HookEvent, seat: seats.Seat, *, is_unheard: bool) -> str:
    with writing():
        assert seat.session
        if event.in_subagent and seat.session.is_idle:
            seats.touch(seat.session)
        else:
            sessions.set_state(seat, State.WORKING)
        if event.succeeded:
            for file in event.files:
                edits.record(seat, file)
        if event.command and event.succeeded is not None:
            checks.observe(seat, event.command, event.folder, succeeded=event.succeeded)
        if is_unheard or seat.session.inbox_cursor >= seat.bus.last_seq:
            return ""
        # Calls made side by side must not both deliver, so the cursor is read under the lock.
        seat = seating.known(event) or seat
        sent = nudges.mid_turn(seat)
        compose.record(seat, sent, event.name)
    return sent.text


def subagent_start(event: HookEvent) -> str:
    if isinstance(event, fallbacks.Unheard):
        return ""
    seat = seating.known_or_new(event)
    sent = nudges.subagent(seat)
    if sent.text:
        compose.record_if_free(seat, sent, event.name)
    return sent.text
