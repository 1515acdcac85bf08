"""Rules that are shown or enforced at a tool call."""

from aisquare_site.briefing import compose, entry_lines
from aisquare_site.briefing.budget import Item, Section, fit
from aisquare_site.clientfiles import loaded
from aisquare_site.hooks import fallbacks, seating
from aisquare_site.hooks.event import HookEvent, Refusal
from bus.seats import Seat
from memory.core import framing, limits
from memory.models import Injection, Rule
from memory.models.entries import scope_of
from memory.playbook import standings
from memory.rules import enforcing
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
    """The rules that a tool call meets and the session has not seen, or a `Refusal`."""
    if not (event.command or event.files) or not enforcing.exist():
        return ""
    # A rule still holds when the agent has wandered out of its session's project.
    seat = seating.known_or_new(event)
    seats = {one.place.project.pk: one for one in (seating.known(event), seat) if one}
    met = {rule.pk: rule for one in seats.values() for rule in _met(event, one)}.values()
    if may_refuse and enforcing.is_enforced() and (blocking := [r for r in met if r.refuses]):
        # Nothing is written, so that a busy store cannot let the call through.
        return Refusal(_block(REFUSED, [_item(rule) for rule in blocking]).text)
    if not met or isinstance(event, fallbacks.Unheard):
        return ""
    trigger = SHOWN_TO_SUBAGENT if event.in_subagent else SHOWN
    in_files = loaded.by(seat.actor.agent, seat.place.top)
    news = [
        rule
        for rule in met
        if not (in_files.holds(rule.entry) or standings.is_in_doubt(rule.entry))
    ]
    if not _unseen(seat, trigger, news):
        return ""
    with writing_if_free() as is_free:
        # Calls made side by side must not both show it, so this is asked again under the lock.
        sent = _block(APPLIES, [_item(rule) for rule in _unseen(seat, trigger, news)])
        if is_free:
            compose.record(seat, sent, trigger)
    return sent.text


def _met(event: HookEvent, seat: Seat) -> list[Rule]:
    scopes, top = (seat.place.project.pk, scope_of(seat.actor.user_id, None)), seat.place.top
    return enforcing.met(scopes, top, event.folder or top, event.command, event.files)


def _unseen(seat: Seat, trigger: str, rules: list[Rule]) -> list[Rule]:
    if not seat.actor.session_id:
        return rules
    shown = Injection.objects.filter(session_id=seat.actor.session_id, trigger=trigger)
    if seat.session:
        shown = shown.filter(created_at__gte=seat.session.context_since)
    seen = {item["id"] for items in shown.values_list("items", flat=True) for item in items}
    return [rule for rule in rules if rule.entry.uid not in seen]


def _item(rule: Rule) -> Item:
    return entry_lines.item(rule.entry, "its glob fits a tool call", RULE_BYTES)


def _block(heading: str, items: list[Item]) -> compose.Briefing:
    section = Section(heading, items)
    fit([section], limits.DELTA_BYTES - compose.MEMORY_FRAME_BYTES - len(MORE))
    rest = len(items) - len(section.chosen)
    lines = [*section.lines(), *[MORE.format(rest)] * bool(rest)]
    said = framing.frame(framing.MEMORY_TAG, lines) if items else ""
    return compose.assemble(said, limits.DELTA_BYTES, [section], None)
