"""Finds earlier work on a subject, for advice: diaries, results, activity and past sessions."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from django.db.models import Q, QuerySet

from memory import signals
from memory.access.actors import Actor
from memory.core import frames, ids, truncation
from memory.models import Entry, Kind, Project, Status
from memory.models.entries import Outcome, scope_of
from memory.models.prepared import Prepared, Slot
from memory.playbook import filler
from memory.playbook.signals import past_sessions_requested
from memory.search import hybrid
from memory.search.hybrid import RankedEntry

if TYPE_CHECKING:
    from memory.embeddings.matrix import Matrix

REPORTS = (Kind.RESULT, Kind.ACTIVITY)
KINDS = (Kind.DIARY, *REPORTS)
# The list of statuses lets SQLite use the index by kind.
TOLD = Q(status__in=[Status.ACTIVE, Status.ARCHIVED]) & (
    Q(status=Status.ACTIVE) | Q(outcome=Outcome.FAILED)
)
TEXT_BYTES = 300
SHARE_OF_BEST = 0.4
FILLERS_PASSED = 10


@dataclass(frozen=True)
class RelatedWork:
    """One entry or turn of a past session, as advice shows it."""

    id: str
    kind: str
    author: str
    when: datetime
    text: str
    score: float
    outcome: str = ""
    task_uid: str = ""
    # The command that gives all of it, and how many bytes of it are given here.
    rest: str = ""
    room: int = TEXT_BYTES

    @cached_property
    def line(self) -> str:
        marks = ["FAILED ATTEMPT"] if self.outcome == Outcome.FAILED else []
        marks += [f"{self.kind} by {frames.inline(self.author, 70)}", f"{self.when:%Y-%m-%d}"]
        said = frames.quote(self.text, self.room, self.rest)
        return f"- [{ids.short(self.id)}] ({', '.join(marks)}) {said}"


def of(
    actor: Actor,
    project: Project,
    subject: str,
    limit: int,
    matrix: "Matrix | None",
    kinds: tuple[str, ...],
) -> list[RelatedWork]:
    """Return the entries of these kinds on a subject. Failed attempts are included and marked."""
    if not _any_told.count(kinds, project=project.pk, user=scope_of(actor.user_id, None)):
        return []
    among = Entry.objects.in_scope(actor.user_id, project.pk).filter(TOLD, kind__in=kinds)
    ranked = hybrid.rank(subject, among, limit + FILLERS_PASSED, matrix, few=True)
    found = [one for one in ranked if not filler.is_filler(one.entry)][:limit]
    return [_of_entry(one) for one in found if one.score >= SHARE_OF_BEST * found[0].score]


def in_sessions(actor: Actor, project: Project, subject: str, limit: int) -> list[RelatedWork]:
    """Return the turns of past sessions on a subject."""
    asked = {"actor": actor, "project": project, "subject": subject, "limit": limit}
    return signals.ask(past_sessions_requested, **asked)


@Prepared
def _any_told(kinds: tuple[str, ...]) -> QuerySet[Entry]:
    told = Entry.objects.filter(TOLD, kind__in=kinds, scope__in=[Slot("project"), Slot("user")])
    return told.only("pk")[:1]


def _of_entry(found: RankedEntry) -> RelatedWork:
    entry = found.entry
    said = entry.byline, entry.created_at, entry.words
    about = entry.outcome, entry.task_uid, truncation.command_for(entry.uid)
    return RelatedWork(entry.uid, entry.kind, *said, found.score, *about)
