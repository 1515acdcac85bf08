"""Shows an agent the entries that are tied to a file that it is about to edit, once each."""

from __future__ import annotations

from pathlib import PurePosixPath

from django.db.models import QuerySet

from aisquare_site.agents.briefing import compose, ledger
from aisquare_site.agents.briefing.entries import entry_lines
from aisquare_site.agents.clientfiles import loaded
from aisquare_site.agents.hooks import fallbacks, session_lookup
from aisquare_site.agents.hooks.events import HookEvent
from bus.context import BusContext
from bus.traces import edits
from memory.core import frames, text
from memory.core.budget import BriefingSection, fit
from memory.models import Entry, Status
from memory.models.entries import scope_of
from memory.models.prepared import Prepared, Slot, slots
from memory.projects import freshness
from memory.store.busy import writing_if_free
from snapshots.models import Tie

# A session does not see what its subagents are told, so the two are recorded separately.
TRIGGER, SUBAGENT_TRIGGER = TRIGGERS = "before-edit", "subagent-edit"
BUDGET, ENTRY_BYTES = 1_500, 400
MAX_FILES, MAX_TIES, MAX_FOLDERS = 20, 40, 8
HEADING = f"Stored memory about the file that you are editing. {frames.WHOSE_WORD}"
MORE = "Left out: {}. See `aisquare context list --file PATH`."


def before_edit(event: HookEvent) -> str:
    """Return the entries about the event's files that the session has not seen, and record them."""
    if not (event.files and event.session_id) or isinstance(event, fallbacks.UnheardEvent):
        return ""
    ctx = session_lookup.known_or_new(event)
    trigger = SUBAGENT_TRIGGER if event.in_subagent else TRIGGER
    if not (tied := _tied(ctx, event)) or not _untold(ctx, trigger, tied):
        return ""
    freshness.look(tied, ctx.place, hurried=True)
    in_files = loaded.by(ctx.actor.agent, ctx.place.top)
    if not (tied := {entry: code for entry, code in tied.items() if not in_files.holds(entry)}):
        return ""
    with writing_if_free() as is_free:
        # Check again under the lock, so that parallel tool calls do not both send it.
        if not (untold := sorted(_untold(ctx, trigger, tied), key=_order)):
            return ""
        sent = _reminder({entry: tied[entry] for entry in untold})
        if is_free:
            compose.record(ctx, sent, trigger)
    return sent.text


def _tied(ctx: BusContext, event: HookEvent) -> dict[Entry, str]:
    """Map each tied entry to the code that it is tied to: the file first, then its folders."""
    found: dict[Entry, str] = {}
    for spot in filter(None, (edits.locate_file(ctx, file) for file in event.files[:MAX_FILES])):
        paths = [spot.path, *map(str, PurePosixPath(spot.path).parents[:-1])][: MAX_FOLDERS + 1]
        user = scope_of(ctx.actor.user_id, None)
        for tie in _ties.among(paths, project=spot.project_id, user=user):
            # A folder that is merely mentioned says little about each file in it.
            if tie.named or tie.path == spot.path:
                found.setdefault(tie.entry, str(tie))
    return found


def _untold(ctx: BusContext, trigger: str, tied: dict[Entry, str]) -> list[Entry]:
    announced = ledger.of(ctx).announced
    return [entry for entry in tied if (trigger, entry.uid) not in announced]


def _order(entry: Entry) -> tuple[bool, bool]:
    return not entry.is_standing, bool(entry.stale_reason)


def _reminder(tied: dict[Entry, str]) -> compose.Briefing:
    items = [
        entry_lines.item(entry, f"tied to {code}", ENTRY_BYTES) for entry, code in tied.items()
    ]
    section = BriefingSection("", items)
    fit([section], BUDGET - text.size(frames.frame(frames.MEMORY_TAG, [HEADING, MORE])) - 10)
    rest = [item.id for item in items[len(section.chosen) :]]
    more = [MORE.format(text.count(len(rest), "entry", "entries"))] if rest else []
    said = frames.frame(frames.MEMORY_TAG, [HEADING, *section.lines(), *more])
    left_out = {"what": "entries", "count": len(rest), "why": compose.NO_ROOM, "ids": rest}
    return compose.Briefing(
        said, BUDGET, section.chosen, [left_out] if rest else [], headings={0: HEADING}
    )


@Prepared
def _ties(count: int) -> QuerySet[Tie]:
    ties = Tie.objects.filter(
        project_id=Slot("project"),
        path__in=slots(count),
        entry__status=Status.ACTIVE,
        entry__scope__in=[Slot("project"), Slot("user")],
    )
    shown = (f"entry__{name}" for name in entry_lines.SHOWN_FIELDS)
    ties = ties.select_related("entry").only("path", "symbol", "named", *shown)
    return ties.order_by("-path", "-entry__pinned", "-pk")[:MAX_TIES]
