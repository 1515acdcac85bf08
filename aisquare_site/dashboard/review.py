"""Lists what needs a person's look in a project, with the source of each, and settles it."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q, QuerySet

from aisquare_site.dashboard import timeline
from memory.core import intake
from memory.core.errors import AisquareError
from memory.entries import edits, review_queue
from memory.models import Entry
from memory.models.entries import FLAGGED
from memory.playbook.models import Evidence
from memory.projects.scope import Scope
from memory.rules import resolution, succession
from memory.rules.models import Rule
from memory.rules.models.conflicts import Conflict
from memory.transcripts.models import Lesson, Turn

SOURCES_SHOWN = 3
ENTRY_VERBS = {"approve": "Approved", "verify": "Verified", "archive": "Archived"}
# A merge needs a wording, and has a form in the admin.
CONFLICT_VERBS = ("replace", "skip", "keep")


@dataclass(frozen=True)
class SourcedEntry:
    """An entry, with as much of where it came from as the viewer may see."""

    entry: Entry
    # The id of the session that saved it, if the viewer can open that.
    session_id: str
    # The turns from which it was learned.
    turns: list[Turn]
    reasons: list[str]


def conflicts(here: Scope) -> QuerySet[Conflict]:
    return resolution.open_in(here.actor, here.place.project).reverse()


def _filters(here: Scope) -> dict[str, Q]:
    """Return a filter for each list of entries. One that is in a conflict is settled there."""
    is_free = ~Q(disputed=True, pk__in=conflicts(here).order_by().values("new_id"))
    return {"proposals": review_queue.WAITING & is_free, "stale": review_queue.STALE}


def _entries(here: Scope) -> QuerySet[Entry]:
    return Entry.objects.in_scope(here.actor.user_id, here.place.project.pk).filter(FLAGGED)


def counts(here: Scope) -> dict[str, int]:
    """Count the conflicts, proposals and stale entries."""
    wanted = {name: Count("pk", filter=test) for name, test in _filters(here).items()}
    return {"conflicts": conflicts(here).count(), **_entries(here).aggregate(**wanted)}


def listed(here: Scope, name: str) -> QuerySet[Any]:
    """Return one of the lists that `counts` names. Proposed rules lead, then the newest."""
    if name == "conflicts":
        return conflicts(here)
    return _entries(here).filter(_filters(here)[name]).order_by("-status", "-pk")


def with_source(here: Scope, entry: Entry) -> SourcedEntry:
    lessons = Lesson.objects.filter(rule=entry, turn__transcript__in=timeline.transcripts(here))
    turns = [one.turn for one in lessons.select_related("turn__transcript")[:SOURCES_SHOWN]]
    evidence = Evidence.objects.filter(entry=entry).exclude(reason="").order_by("-pk")
    reasons = [] if turns else [one.shown_reason for one in evidence[:SOURCES_SHOWN]]
    key = entry.session_id
    is_open = key and (
        timeline.transcripts(here).filter(session_id=key).exists()
        or timeline.hooked_sessions(here).filter(pk=key).exists()
    )
    return SourcedEntry(entry, key if is_open else "", turns, list(filter(None, reasons)))


def settle_entry(here: Scope, entry: Entry, verb: str, warnings: list[str]) -> str:
    """Approve, verify or archive an entry, and return a sentence that says so."""
    verb = intake.choice(verb, "action", list(ENTRY_VERBS))
    # Without a place, `verify` checks the checkout in which the entry was found stale.
    getattr(edits, verb)(here.actor, entry, warnings=warnings)
    return f"{ENTRY_VERBS[verb]} {entry.short_id}."


def settle_conflict(here: Scope, conflict: Conflict, verb: str, blocks: bool | None) -> str:
    """Let one side of a conflict stand, or both, and return a sentence that says so.

    `blocks` says whether a block of the side that goes is handed on.
    """
    verb = intake.choice(verb, "resolution", CONFLICT_VERBS)
    if verb == Conflict.Resolution.KEEP:
        resolution.resolve(here.actor, conflict, verb)
        return f"Kept both {conflict.new.short_id} and {conflict.old.short_id}."
    loser = conflict.old if verb == Conflict.Resolution.REPLACE else conflict.new
    is_open_question = blocks is None and conflict.kind == Conflict.Clash.CONTRADICTS
    if is_open_question and succession.loses_block(loser, conflict.other(loser)):
        message = f"Rule {loser.short_id} blocks calls. Choose whether to hand that on or end it."
        raise AisquareError("invalid_value", message, loser.uid)
    blocks = blocks if Rule.of(loser).refuses else None
    kept = resolution.resolve(here.actor, conflict, verb, blocks=blocks)
    return f"Kept {kept.short_id} in place of {conflict.other(kept).short_id}."
