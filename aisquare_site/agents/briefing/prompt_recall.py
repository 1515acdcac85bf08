"""Chooses the few entries that bear on a prompt. Choosing only reads, so it takes no write lock."""

from collections import Counter
from collections.abc import Callable

from aisquare_site.agents.briefing import compose, ledger
from aisquare_site.agents.briefing.compose import Briefing
from aisquare_site.agents.briefing.entries import entry_lines
from aisquare_site.agents.clientfiles import loaded
from bus import envvars
from bus.context import BusContext
from bus.distill import recipes
from memory.core import config, frames, text, truncation
from memory.core.budget import BriefingItem
from memory.embeddings import cache
from memory.histories import names
from memory.models import Entry, Kind, Prompt
from memory.models.entries import Outcome, scope_of
from memory.playbook import ratings
from memory.projects import freshness
from memory.rules import precedence
from memory.rules.models.conflicts import is_overridden
from memory.search import passages, prompt_matches
from memory.search.hybrid import RankedEntry

TRIGGER = "prompt-recall"
MOST, BUDGET = 3, 1_500
HEADING = f"Stored memory that may bear on this prompt. {frames.WHOSE_WORD}"


def choose(prompt: str, find_context: Callable[[], BusContext]) -> Briefing:
    """Return the best entries that the session does not already have.

    The session is looked up only if the prompt has something to search for, unlike "continue".
    """
    if not config.get("recall.on_prompt") or not (parts := passages.of(prompt)):
        return nothing()
    ctx = find_context()
    # Without a session, nothing would stop the same entries from being sent on every prompt.
    if not ctx.actor.session_id or not (found := _relevant(ctx, parts)):
        return nothing()
    chosen, reasons = _best_unknown(ctx, found)
    if not (items := _fitted(chosen)):
        return nothing()
    said = frames.frame(frames.MEMORY_TAG, [HEADING, *(item.line for item in items)])
    left_out = [{"what": "entries", "count": count, "why": why} for why, count in reasons.items()]
    return Briefing(said, BUDGET, items, left_out, headings={0: HEADING})


def nothing() -> Briefing:
    return Briefing("", BUDGET)


def record(ctx: BusContext, picked: Briefing, prompt: Prompt | None) -> None:
    """Record the entries as sent.

    The matching words are not stored, so that a purge leaves none. `why` works them out again.
    """
    if picked.items:
        compose.record(ctx, picked, TRIGGER, prompt_id=prompt and prompt.uid)


def _best_unknown(
    ctx: BusContext, found: list[RankedEntry]
) -> tuple[list[RankedEntry], Counter[str]]:
    """Return the best entries that are new to the session, and count the others by reason."""
    sent, in_files = ledger.of(ctx).ids, loaded.by(ctx.actor.agent, ctx.place.top)
    chosen, reasons = list[RankedEntry](), Counter[str]()
    for one in found:
        reason = loaded.WHY if in_files.holds(one.entry) else _known_by(ctx, one.entry, sent)
        if reason or len(chosen) == MOST:
            reasons[reason or f"ranked below the best {MOST}"] += 1
        else:
            chosen.append(one)
    return chosen, reasons


def _relevant(ctx: BusContext, parts: list[passages.Passage]) -> list[RankedEntry]:
    """Return the matching entries, best first and activity last.

    From a hub, only the entries that were distilled from its bus are included.
    """
    own = [ctx.place.project.pk, scope_of(ctx.actor.user_id, None)]
    hub = [ctx.bus.pk] if ctx.bus.pk not in own and envvars.team_allowed() else []
    found = [
        one
        for one in prompt_matches.on(parts, own + hub, cache.if_ready())
        if one.entry.scope in own or one.entry.source == recipes.SOURCE
        if one.entry.outcome != Outcome.FAILED and _is_for(ctx, one.entry)
    ]
    freshness.look((one.entry for one in found), ctx.place, hurried=True)
    found.sort(key=lambda one: -freshness.weighed(one.entry, one.score))
    found.sort(key=lambda one: one.entry.kind == Kind.ACTIVITY)
    return precedence.found_with_leaders(found, lambda leader: leader.scope in own)


def _is_for(ctx: BusContext, entry: Entry) -> bool:
    """Return whether the session may be sent the entry.

    A history goes only to its own agent, and a learned rule in doubt goes to nobody.
    """
    if entry.is_outside and entry.chatter:
        return False
    if is_overridden(entry, ctx.place.project.pk):
        return False
    if entry.kind == Kind.HISTORY:
        return bool(entry.keeper) and entry.keeper == names.of(ctx.actor)
    return entry.kind != Kind.RULE or not ratings.is_in_doubt(entry)


def _known_by(ctx: BusContext, entry: Entry, sent: set[str]) -> str:
    if entry.uid in sent or entry.event_uid in sent:
        return "sent to this session before"
    session = ctx.session
    if session and entry.session_id == session.pk and entry.updated_at >= session.context_since:
        return "written by this session"
    return ""


def _fitted(chosen: list[RankedEntry]) -> list[BriefingItem]:
    """Return the entries' lines within the budget. Long ones get what short ones leave."""
    room = BUDGET - text.size(frames.frame(frames.MEMORY_TAG, [HEADING]))
    items = [entry_lines.item(one.entry, _why(one), BUDGET) for one in chosen]
    rooms = truncation.shares([item.size for item in items], room)
    return [item.cut_to(share) for item, share in zip(items, rooms, strict=True)]


def _why(one: RankedEntry) -> str:
    reasons = [*one.remarks]
    if one.match.words:
        reasons.append(f"holds {text.count(len(one.match.words), 'word')} of the prompt")
    if one.closeness is not None:
        reasons.append(f"closeness in meaning {one.closeness:.2f}")
    return ", ".join([*reasons, f"{one.score:.1f} times the bar"])
