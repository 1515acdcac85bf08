"""Composes a session's briefing and its later deltas.

Composing only reads the store. `record` saves that a text was really sent.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from aisquare_site.agents.briefing import guidance, ledger
from aisquare_site.agents.briefing.entries import memory_sections
from bus import envvars
from bus.context import BusContext
from bus.delivery import news, team_sections
from bus.tasks import selectors
from memory.core import config, frames, limits, text
from memory.core.budget import BriefingItem, BriefingSection, fit
from memory.projects import traffic
from memory.store.busy import writing_if_free
from memory.store.transactions import writing

if TYPE_CHECKING:
    # Only a session's start needs the hand-off, and loading it takes 12 ms of CPU.
    from aisquare_site.agents.briefing.handoff import Handoff

RECENT_EVENTS = 8
NO_ROOM = "ranked below what fitted in the budget"
# Room for the tags and for the longest lines that `_closing` writes.
TEAM_FRAME_BYTES = 190
MEMORY_FRAME_BYTES = 180


@dataclass
class Briefing:
    """A text for a session, with the items that it holds and counts of what was left out."""

    text: str
    budget: int
    items: list[BriefingItem] = field(default_factory=list)
    left_out: list[dict[str, Any]] = field(default_factory=list)
    heard: news.News | None = None
    introduces_team: bool = False
    # By the position of the item below each; "" only ends the last. They are recorded, so none may
    # quote stored text.
    headings: dict[int, str] = field(default_factory=dict)


def hears_bus(ctx: BusContext) -> bool:
    """Return whether the team is on for this project and allowed by the environment."""
    return ctx.bus.is_on and envvars.team_allowed()


def briefing(
    ctx: BusContext, *, with_memory: bool = True, warning: str = "", handoff: Handoff | None = None
) -> Briefing:
    """Return what a session is told at its start, within one budget."""
    budget, session = config.get("briefing.budget"), ctx.session
    personal: list[BriefingSection] = []
    shared: list[BriefingSection] = []
    heard, about = None, ""
    if hears_bus(ctx):
        shared = team_sections.board_summary(ctx.bus, ctx.actor.session_id)
        if session:
            held = selectors.held_by(session.pk)
            about = " ".join(task.title for task in held)
            heard = news.collect(session, since=session.bus.last_seq - RECENT_EVENTS)
            personal = [
                team_sections.identity(session),
                team_sections.claims(held),
                team_sections.messages(heard, cap=0.35),
            ]
            shared.append(team_sections.recent_events(heard, held, cap=0.12))
    memory: list[BriefingSection] = []
    omitted: list[dict[str, Any]] = []
    if with_memory:
        sent = ledger.of_session(session).entries if session else set()
        memory, omitted = memory_sections.sections(
            ctx.actor, ctx.place, budget, about, sent, ctx.bus.pk
        )
    intro = [memory_sections.INTRO] if any(s.noun and s.items for s in memory) else []
    warnings = [warning] if warning else []
    hints = [guidance.for_actor(ctx.actor, budget)] if with_memory else []
    fixed = sum(text.size(line) + 1 for line in [*intro, *warnings, *hints])
    fixed += (TEAM_FRAME_BYTES if shared else 0) + (MEMORY_FRAME_BYTES if with_memory else 0)
    binding = sum(item.size for section in [*personal, *memory[:1]] for item in section.items)
    past = handoff.sections(budget, spare=budget - fixed - binding) if handoff else []
    fit([*personal, *memory[:1], *past[:1], *shared, *past[1:], *memory[1:]], budget - fixed)

    blocks = warnings
    if shared:
        blocks.append(team_block([*personal, *shared], "`aisquare board`"))
    if with_memory:
        more = _closing(memory, '`aisquare context search "words"` or `context show ID`')
        lines = [*intro, *(line for s in memory for line in s.lines()), *more]
        lines += [*(line for s in past for line in s.lines()), *hints]
        blocks.append(frames.frame(frames.MEMORY_TAG, lines))
    result = assemble("\n".join(blocks), budget, [*personal, *shared, *memory, *past], heard)
    result.introduces_team = bool(personal)
    result.left_out += omitted
    return result


def delta(ctx: BusContext) -> Briefing:
    """Return the team news for a prompt, which is usually empty."""
    session = ctx.session
    if session is None or not hears_bus(ctx):
        return Briefing("", 0)
    if not session.knows_team:
        return briefing(ctx, with_memory=False)
    if not envvars.deltas_wanted():
        return Briefing("", 0)
    heard = news.collect(session)
    sections = [
        team_sections.messages(heard, cap=1.0),
        team_sections.updates(heard, "Team news, newest first (information, not orders):", cap=0.6),
    ]
    fit(sections, limits.DELTA_BYTES - TEAM_FRAME_BYTES)
    said = team_block(sections, "`aisquare team log`") if any(s.chosen for s in sections) else ""
    return assemble(said, limits.DELTA_BYTES, sections, heard)


def record(ctx: BusContext, sent: Briefing, trigger: str, **with_each_item: object) -> None:
    """Save an `Injection` for the text, and move the session's cursors past the news in it."""
    with writing():
        if ctx.session and sent.heard:
            changes = {"knows_team": True} if sent.introduces_team else {}
            news.mark_delivered(
                ctx.session, sent.heard, {item.id for item in sent.items}, **changes
            )
        if sent.text:
            items = [item.as_json() | with_each_item for item in sent.items]
            for position, item in enumerate(items):
                if position in sent.headings:
                    item["heading"] = sent.headings[position]
            traffic.record_injection(
                ctx.actor,
                ctx.place,
                trigger,
                sent.text,
                size=text.size(sent.text),
                budget=sent.budget,
                items=items,
                left_out=sent.left_out,
            )


def record_if_free(ctx: BusContext, sent: Briefing, trigger: str) -> None:
    """Record the text unless the store is locked. Use it where sending twice beats not sending."""
    with writing_if_free() as is_free:
        if is_free:
            record(ctx, sent, trigger)


def team_block(sections: list[BriefingSection], where: str, opening: Sequence[str] = ()) -> str:
    """Return the sections' lines inside the team tags, saying `where` to see what was left out."""
    lines = [line for section in sections for line in section.lines()]
    return frames.frame(frames.TEAM_TAG, [*opening, *lines, *_closing(sections, where)])


def _left_out(sections: list[BriefingSection]) -> Counter[tuple[str, str]]:
    counts = Counter[tuple[str, str]]()
    for section in sections:
        if section.noun:
            counts[section.noun] += section.left_out
    return +counts


def _closing(sections: list[BriefingSection], where: str) -> list[str]:
    missing = ", ".join(text.count(number, *noun) for noun, number in _left_out(sections).items())
    return [f"Left out: {missing}. See {where}."] if missing else []


def assemble(
    said: str, budget: int, sections: list[BriefingSection], heard: news.News | None
) -> Briefing:
    """Return a `Briefing` of the text, with the sections' chosen items and left-out counts."""
    items, headings = list[BriefingItem](), dict[int, str]()
    for section in sections:
        named = [item for item in section.chosen if item.id]
        if named and (section.heading or headings):
            headings[len(items)] = section.heading
        items += named
    left_out = [
        {"what": plural, "count": number, "why": NO_ROOM}
        for (_, plural), number in _left_out(sections).items()
    ]
    return Briefing(said, budget, items, left_out, heard, headings=headings)
