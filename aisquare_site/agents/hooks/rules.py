"""Shows or enforces the rules whose globs match a tool call."""

from __future__ import annotations

from aisquare_site.agents.briefing import compose, ledger
from aisquare_site.agents.briefing.entries import entry_lines
from aisquare_site.agents.clientfiles import loaded
from aisquare_site.agents.hooks import fallbacks, session_lookup
from aisquare_site.agents.hooks.events import HookEvent, ToolDenial
from bus.context import BusContext
from memory.core import frames, limits
from memory.core.budget import BriefingItem, BriefingSection, fit
from memory.models.entries import scope_of
from memory.playbook import ratings
from memory.rules import enforcement
from memory.rules.models import Rule
from memory.store.busy import writing_if_free

SHOWN, SHOWN_TO_SUBAGENT = "rule", "subagent-rule"
RULE_BYTES = 1_000
APPLIES = "Standing rules that apply to this tool call:"
MORE = "Left out: {:,} more. See `aisquare rule list`."
REFUSED = (
    "aisquare refused this call, because the user has set a rule against it. "
    "Follow the rule, or ask the user; do not work around it."
)


def at_call(event: HookEvent, *, may_refuse: bool) -> str:
    """Return the matching rules that the session has not seen, or a `ToolDenial`."""
    if not (event.command or event.files) or not enforcement.any_with_globs():
        return ""
    # A rule still holds when the agent has wandered out of its session's project.
    ctx = session_lookup.known_or_new(event)
    contexts = {one.place.project.pk: one for one in (session_lookup.known(event), ctx) if one}
    met = {rule.pk: rule for one in contexts.values() for rule in _met(event, one)}.values()
    if may_refuse and enforcement.is_enforced() and (blocking := [r for r in met if r.refuses]):
        # Nothing is written, so that a busy store cannot let the call through.
        return ToolDenial(_block(REFUSED, [_item(rule) for rule in blocking]).text)
    if not met or isinstance(event, fallbacks.UnheardEvent):
        return ""
    trigger = SHOWN_TO_SUBAGENT if event.in_subagent else SHOWN
    in_files = loaded.by(ctx.actor.agent, ctx.place.top)
    news = [
        rule for rule in met if not (in_files.holds(rule.entry) or ratings.is_in_doubt(rule.entry))
    ]
    if not _unseen(ctx, trigger, news):
        return ""
    with writing_if_free() as is_free:
        # Check again under the lock, so that parallel tool calls do not both show it.
        sent = _block(APPLIES, [_item(rule) for rule in _unseen(ctx, trigger, news)])
        if is_free:
            compose.record(ctx, sent, trigger)
    return sent.text


def _met(event: HookEvent, ctx: BusContext) -> list[Rule]:
    scopes, top = (ctx.place.project.pk, scope_of(ctx.actor.user_id, None)), ctx.place.top
    return enforcement.matching_rules(
        scopes,
        top,
        event.folder or top,
        event.command,
        event.files,
        in_powershell=event.in_powershell,
    )


def _unseen(ctx: BusContext, trigger: str, rules: list[Rule]) -> list[Rule]:
    announced = ledger.of(ctx).announced
    return [rule for rule in rules if (trigger, rule.entry.uid) not in announced]


def _item(rule: Rule) -> BriefingItem:
    return entry_lines.item(rule.entry, "its glob fits a tool call", RULE_BYTES)


def _block(heading: str, items: list[BriefingItem]) -> compose.Briefing:
    section = BriefingSection(heading, items)
    fit([section], limits.DELTA_BYTES - compose.MEMORY_FRAME_BYTES - len(MORE))
    rest = len(items) - len(section.chosen)
    lines = [*section.lines(), MORE.format(rest)] if rest else section.lines()
    said = frames.frame(frames.MEMORY_TAG, lines) if items else ""
    return compose.assemble(said, limits.DELTA_BYTES, [section], None)
