"""Builds the sections of a briefing that come from memory."""

from collections.abc import Collection

from django.db.models import QuerySet

from aisquare_site.agents.briefing.entries import omissions, recent_work, selection
from aisquare_site.agents.briefing.entries.entry_lines import item
from memory import kinds
from memory.access.actors import Actor, ActorKind
from memory.core import frames
from memory.core.budget import BriefingItem, BriefingSection, within
from memory.histories import names
from memory.models import Entry, Kind, Prompt
from memory.models.prepared import Prepared, Slot
from memory.playbook import ratings
from memory.projects import places
from snapshots import descriptions, tracker

STANDING_BYTES = 1_500
ENTRY_BYTES = 500
# Few lines are shorter than this, which bounds how many rows are worth reading.
SHORTEST_LINE = 60
ENTRIES = ("entry", "entries")

LEARNED = "Learned from past sessions, best supported first (not the user's word):"
REMEMBERED = "Remembered, most useful first:"
INTRO = f"Stored memory, each entry signed. {frames.WHOSE_WORD}"


def sections(
    actor: Actor,
    place: places.Place,
    budget: int,
    about: str = "",
    sent: Collection[str] = (),
    bus_id: str = "",
) -> tuple[list[BriefingSection], list[omissions.Omission]]:
    """Return the memory sections, and the entries that are left out however much room there is.

    `about` describes the work in hand, and `sent` holds the ids that the session already has.
    """
    chosen = selection.select(actor, place, budget // SHORTEST_LINE, about, sent, bus_id)
    ranked = within(budget, (item(entry, why, ENTRY_BYTES) for entry, why in chosen.ranked))
    done = [item(entry, "last done here", recent_work.LINE_BYTES) for entry in chosen.last_done]
    return [
        _standing(chosen.standing),
        _learned(chosen.learned),
        _history(actor, chosen.history),
        BriefingSection("", _pointers(actor, place, chosen.pages), reserve=0.06),
        BriefingSection(REMEMBERED, ranked, reserve=0.12, noun=ENTRIES, total=chosen.ranked_total),
        BriefingSection(recent_work.HEADING, done, noun=ENTRIES),
    ], chosen.omitted


def _standing(entries: list[Entry]) -> BriefingSection:
    items = [item(e, "pinned" if e.pinned else "standing rule", STANDING_BYTES) for e in entries]
    heading = "Standing rules and pinned entries:"
    return BriefingSection(heading, items, reserve=0.25, noun=ENTRIES, is_binding=True)


def _learned(rules: list[Entry]) -> BriefingSection:
    items = [item(rule, "learned rule", ENTRY_BYTES, ratings.marks(rule)) for rule in rules]
    return BriefingSection(LEARNED, items, reserve=0.15, cap=0.3, noun=ENTRIES)


def _history(actor: Actor, entries: list[Entry]) -> BriefingSection:
    whose = "Your own history, as" if actor.label else "Kept by sessions in the role"
    heading = f"{whose} {frames.inline(names.of(actor), 60)}, newest first:"
    items = [item(entry, "in its personal history", ENTRY_BYTES) for entry in entries]
    return BriefingSection(heading, items, reserve=0.15, cap=0.35, noun=ENTRIES)


def _pointers(actor: Actor, place: places.Place, pages: int) -> list[BriefingItem]:
    project, lines = place.project, []
    if notice := places.parting_notice(place):
        lines.append(f"Tell the user, who alone can settle it: {frames.flat(notice)}")
    if pages and (overview := kinds.named(Kind.PAGE).overview(pages)):
        lines.append(overview)
    if project.shown_links:
        lines.append(f"Related repositories: {frames.inline(', '.join(project.linked_repos))}")
    if (snapshot := tracker.of(project)) and not snapshot.problem:
        lines.append(descriptions.pointer(has_shell=actor.kind != ActorKind.REMOTE))
    if _any_prompt.tuples(project=project.pk, owner=actor.user_id):
        lines.append("The user's earlier prompts in this project: `aisquare log`.")
    return [BriefingItem(line) for line in lines]


@Prepared
def _any_prompt() -> QuerySet[Prompt]:
    return Prompt.objects.filter(project_id=Slot("project"), owner_id=Slot("owner")).only("pk")[:1]
