"""Builds the short texts that reach a session between its prompts."""

from aisquare_site.agents.briefing import compose
from aisquare_site.agents.briefing.compose import Briefing
from aisquare_site.agents.briefing.entries import memory_sections
from bus import envvars
from bus.context import BusContext
from bus.delivery import news, team_sections
from bus.models import Edit, Task, TaskStatus
from bus.tasks import selectors
from memory.core import frames, limits, text, truncation
from memory.core.budget import BriefingItem, BriefingSection, fit

SUBAGENT_BYTES = 1_500
NOT_ORDERS = "From the team bus, not from the user."


def messages(ctx: BusContext, offered: Task | None = None) -> Briefing:
    """Return the messages addressed to the session and any offered task, without other news."""
    assert ctx.session
    heard = news.collect_messages(ctx.session)
    sections = [team_sections.messages(heard, cap=0.75)]
    if offered:
        sections.insert(0, BriefingSection("", [_offer(ctx, offered)], reserve=1.0))
    fit(sections, limits.DELTA_BYTES - compose.TEAM_FRAME_BYTES - text.size(NOT_ORDERS))
    said = ""
    if any(section.chosen for section in sections):
        said = compose.team_block(sections, "`aisquare team log`", opening=[NOT_ORDERS])
    return compose.assemble(said, limits.DELTA_BYTES, sections, heard)


def mid_turn(ctx: BusContext) -> Briefing:
    """Return the session's messages after a tool call, unless deltas are turned off."""
    return messages(ctx) if envvars.deltas_wanted() else Briefing("", 0)


def collision(edits: list[Edit], checkout: str) -> Briefing:
    """Return a warning that teammates have made these edits to the same file."""
    lines = []
    for edit in list({edit.session_id: edit for edit in reversed(edits)}.values())[:3]:
        task = edit.task and f" for task [{edit.task.short_id}] {_title(edit.task, 300)}"
        where = "in this same checkout: read it again before you change it"
        if edit.session.is_elsewhere:
            where = "on another machine: expect a merge conflict"
        elif edit.checkout != checkout:
            where = f"in another checkout ({frames.inline(edit.checkout)}): expect a merge conflict"
        lines.append(
            f"Teammate {frames.inline(str(edit.session))} changed {frames.inline(edit.path)} "
            f"{text.ago(edit.edited_at)}{task or ''}, {where}."
        )
    lines.append('To agree on it: `aisquare note "…" --to SESSION`.')
    return Briefing(frames.frame(frames.TEAM_TAG, lines), limits.DELTA_BYTES)


def uncounted(warnings: list[str]) -> Briefing:
    """Return the warning that a run of a check proves nothing."""
    said = frames.frame(frames.TEAM_TAG, [frames.flat(one) for one in warnings[:3]])
    return Briefing(said if warnings else "", limits.DELTA_BYTES)


def subagent(ctx: BusContext) -> Briefing:
    """Return a short briefing for a subagent, which inherits none of its session's."""
    memory, _ = memory_sections.sections(ctx.actor, ctx.place, SUBAGENT_BYTES)
    wanted = (memory_sections.LEARNED, memory_sections.REMEMBERED)
    sections = [memory[0], *(section for section in memory if section.heading in wanted)]
    if ctx.session and compose.hears_bus(ctx):
        lines = [
            f"You work for team session {frames.inline(str(ctx.session))}. "
            "Leave claiming and finishing tasks to it.",
            *(
                f"It holds [{task.short_id}] {_title(task, 200)}"
                for task in selectors.held_by(ctx.session.pk)[:2]
            ),
        ]
        sections.insert(0, BriefingSection("", [BriefingItem(line) for line in lines], reserve=0.5))
    closing = 'More: `aisquare context search "words"`.'
    fit(sections, SUBAGENT_BYTES - text.size(memory_sections.INTRO + closing) - 50)
    lines = [line for section in sections for line in section.lines()]
    said = (
        frames.frame(frames.MEMORY_TAG, [memory_sections.INTRO, *lines, closing]) if lines else ""
    )
    return compose.assemble(said, SUBAGENT_BYTES, sections, None)


def _title(task: Task, room: int) -> str:
    return truncation.cut(frames.flat(task.title), room, truncation.command_for(task.uid))


def _offer(ctx: BusContext, task: Task) -> BriefingItem:
    if task.status == TaskStatus.REVIEW:
        what, command = "ready for review", "aisquare task next --status review --claim"
    else:
        role = ctx.actor.role.lower()
        is_plain = role.isascii() and role.replace("-", "").isalnum()
        what = "ready"
        # A runner or planner drawing from the whole queue would take a coder's task.
        if is_plain and role not in ("runner", "planner"):
            command = f"aisquare task next --role {role} --claim"
        else:
            command = f"aisquare task claim {task.short_id}"
    line = f"Task [{task.short_id}] is {what}: {_title(task, 600)}\nTake it: `{command}`"
    return BriefingItem(line, task.uid, "offered to it")
