"""The few entries that a prompt brings up. Choosing only reads, so it needs no write lock."""

from collections import Counter
from collections.abc import Callable

from aisquare_site.briefing import compose, entry_lines, ledger
from aisquare_site.briefing.budget import Item
from aisquare_site.briefing.compose import Briefing
from aisquare_site.clientfiles import loaded
from bus import envvars
from bus.distilling import durable
from bus.seats import Seat
from memory.core import config, cutting, framing, text
from memory.embeddings import cache
from memory.entries import freshness
from memory.histories import names
from memory.models import Entry, Kind, Prompt
from memory.models.conflicts import is_overridden
from memory.models.entries import Outcome, scope_of
from memory.playbook import standings
from memory.rules import precedence
from memory.search import passages, prompt_matches
from memory.search.hybrid import Found

TRIGGER = "prompt-recall"
MOST, BUDGET = 3, 1_500
HEADING = f"Stored memory that may bear on this prompt. {framing.WHOSE_WORD}"


def choose(prompt: str, find_seat: Callable[[], Seat]) -> Briefing:
    """The seat is not even looked up for a prompt such as "continue"."""
    if not config.get("recall.on_prompt") or not (parts := passages.of(prompt)):
        return nothing()
    seat = find_seat()
    # Without a session, nothing would stop the same entries from being sent on every prompt.
    if not seat.actor.session_id or not (found := _relevant(seat, parts)):
        return nothing()
    chosen, reasons = _best_unknown(seat, found)
    if not (items := _fitted(chosen)):
        return nothing()
    said = framing.frame(framing.MEMORY_TAG, [HEADING, *(item.line for item in items)])
    left_out = [{"what": "entries", "count": count, "why": why} for why, count in reasons.items()]
    return Briefing(said, BUDGET, items, left_out)


def nothing() -> Briefing:
    return Briefing("", BUDGET)


def record(seat: Seat, picked: Briefing, prompt: Prompt | None) -> None:
    """The words that matched are not kept, so that a purge leaves none; `why` finds them again."""
    if picked.items:
        compose.record(seat, picked, TRIGGER, prompt_id=prompt and prompt.uid)


def _best_unknown(seat: Seat, found: list[Found]) -> tuple[list[Found], Counter[str]]:
    """Also counts the others, by the reason for which they stay out."""
    sent, in_files = ledger.of(seat).ids, loaded.by(seat.actor.agent, seat.place.top)
    chosen, reasons = list[Found](), Counter[str]()
    for one in found:
        reason = loaded.WHY if in_files.holds(one.entry) else _known_by(seat, one.entry, sent)
        if reason or len(chosen) == MOST:
            reasons[reason or f"ranked below the best {MOST}"] += 1
        else:
            chosen.append(one)
    return chosen, reasons


def _relevant(seat: Seat, parts: list[passages.Passage]) -> list[Found]:
    """Of a hub, only what its team said. Passing remarks come after what was kept on purpose."""
    own = [seat.place.project.pk, scope_of(seat.actor.user_id, None)]
    hub = [seat.bus.pk] if seat.bus.pk not in own and envvars.team_allowed() else []
    found = [
        one
        for one in prompt_matches.on(parts, own + hub, cache.if_ready())
        if one.entry.scope in own or one.entry.source == durable.SOURCE
        if one.entry.outcome != Outcome.FAILED and _is_for(seat, one.entry)
    ]
    freshness.look((one.entry for one in found), seat.place, hurried=True)
    found.sort(key=lambda one: -freshness.weighed(one.entry, one.score))
    found.sort(key=lambda one: one.entry.kind == Kind.ACTIVITY)
    return precedence.found_with_leaders(found, lambda leader: leader.scope in own)


def _is_for(seat: Seat, entry: Entry) -> bool:
    """A history is for its own agent, and a learned rule in doubt is for nobody."""
    if entry.is_outside and entry.chatter:
        return False
    if is_overridden(entry, seat.place.project.pk):
        return False
    if entry.kind == Kind.HISTORY:
        return bool(entry.keeper) and entry.keeper == names.of(seat.actor)
    return entry.kind != Kind.RULE or not standings.is_in_doubt(entry)


def _known_by(seat: Seat, entry: Entry, sent: set[str]) -> str:
    if entry.uid in sent or entry.event_uid in sent:
        return "sent to this session before"
    session = seat.session
    if session and entry.session_id == session.pk and entry.updated_at >= session.context_since:
        return "written by this session"
    return ""


def _fitted(chosen: list[Found]) -> list[Item]:
    """Short entries leave what they do not need to the long ones."""
    room = BUDGET - text.size(framing.frame(framing.MEMORY_TAG, [HEADING]))
    items = [entry_lines.item(one.entry, _why(one), BUDGET) for one in chosen]
    rooms = cutting.shares([item.size for item in items], room)
    return [item.cut_to(share) for item, share in zip(items, rooms, strict=True)]


def _why(one: Found) -> str:
    reasons = [*one.remarks]
    if one.match.words:
        reasons.append(f"holds {text.count(len(one.match.words), 'word')} of the prompt")
    if one.closeness is not None:
        reasons.append(f"closeness in meaning {one.closeness:.2f}")
    return ", ".join([*reasons, f"{one.score:.1f} times the bar"])
