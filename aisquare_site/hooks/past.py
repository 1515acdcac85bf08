"""Past work in the hooks. A fault in it costs the session that one text, and never the hook."""

from collections.abc import Callable
from dataclasses import replace

from aisquare_site.briefing import compose, handoff, ledger, precedents
from aisquare_site.briefing.compose import Briefing
from aisquare_site.hooks import fallbacks, faults, seating
from aisquare_site.hooks.event import HookEvent
from bus import edits
from bus.seats import Seat
from memory.core import framing, limits, text
from memory.store.busy import writing_if_free
from memory.transcripts.precedents import has_subject

AFTER_COMPACTION = "hand-off"


def handoff_for(event: HookEvent, seat: Seat) -> handoff.Handoff:
    with faults.recorded(event.name):
        return handoff.for_start(seat, event.cause, event.client_pid)
    return handoff.Handoff()


def at_prompt(event: HookEvent, find_seat: Callable[[], Seat], picked: Briefing) -> Briefing:
    """Return a prompt's precedents, in the room that the `picked` entries leave."""
    is_heard = not (isinstance(event, fallbacks.Unheard) or event.in_subagent)
    if is_heard and has_subject(event.prompt):
        with faults.recorded(event.name):
            return precedents.for_prompt(find_seat(), event.prompt, text.size(picked.text))
    return Briefing("", 0)


def record(seat: Seat, sent: Briefing) -> None:
    if sent.text:
        compose.record(seat, sent, precedents.TRIGGER)


def after_compaction(event: HookEvent, seat: Seat) -> str:
    """Tell a session its own thread, in a client that starts no session after compacting.

    Call it before the prompt is recorded.
    """
    session = seat.session
    if not session or session.context_since <= session.last_prompt_at:
        return ""
    sent = ledger.of(seat)
    if sent.briefing is not None or sent.turns or isinstance(event, fallbacks.Unheard):
        return ""
    own = handoff_for(replace(event, cause=handoff.COMPACT), seat)
    if not own.is_own:
        return ""
    section = own.section(limits.DELTA_BYTES)
    said = framing.frame(framing.MEMORY_TAG, [section.heading, section.items[0].line])
    compose.record(seat, Briefing(said, limits.DELTA_BYTES, section.items), AFTER_COMPACTION)
    return said


def at_file(event: HookEvent) -> str:
    """Tell the precedent of a file that the session reads or edits, once."""
    files = (event.reads or event.files)[: precedents.FILES_AT_ONCE]
    if not files or event.in_subagent or isinstance(event, fallbacks.Unheard):
        return ""
    with faults.recorded(event.name):
        if not (seat := seating.known(event)):
            return ""
        for spot in filter(None, (edits.spot_of(seat, file) for file in files)):
            if spot.project_id != seat.place.project.pk:
                continue
            if precedents.for_file(seat, spot.path).text:
                with writing_if_free() as is_free:
                    # Calls made side by side must not both tell it, so it is chosen under the lock.
                    sent = precedents.for_file(seat, spot.path)
                    if is_free:
                        record(seat, sent)
                return sent.text
    return ""
