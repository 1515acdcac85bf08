"""Marks as failed the decisions and results saved with `remember` during a rejected attempt.

Those that were sent as notes are events, and are marked when the rejection is distilled.
"""

from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from bus import attempts
from bus.distill import writer
from bus.models import Event, EventKind, Task
from memory.access.actors import ActorKind
from memory.models import Entry, Kind, Status

STEPS = (EventKind.TASK_CLAIMED, *attempts.HAND_INS, *attempts.PAUSES, *attempts.REJECTIONS)

# The start and end of a period in which a session worked on the task.
Spell = tuple[datetime, datetime]


def fail(task: Task) -> None:
    """Mark the present attempt's entries as failed.

    Call before the rejection's event is written.
    """
    for session, spells in _spells(task).items():
        said = Entry.objects.filter(
            project=task.bus.project_id,
            kind__in=(Kind.DECISION, Kind.RESULT),
            status=Status.ACTIVE,
            session_id=session,
            event_uid="",
        ).exclude(author_kind=ActorKind.PERSON)
        during = Q()
        for spell in spells:
            # One that failed before and was said again belongs to this attempt too.
            during |= Q(created_at__range=spell)
            during |= Q(updated_at__range=spell, revisions__action="failed")
        for entry in said.filter(during).distinct():
            if not _held_another(task, session, entry.updated_at):
                entry.task_uid = task.uid
                writer.fail(entry)


def _spells(task: Task) -> dict[str, list[Spell]]:
    """Return the periods of work in the present attempt, by session.

    A reviewer's claim is not one.
    """
    spells: dict[str, list[Spell]] = {}
    attempt = attempts.Attempt()
    steps = list(task.events.filter(kind__in=STEPS).order_by("seq"))
    ends = [*(step.created_at for step in steps[1:]), timezone.now()]
    for step, end in zip(steps, ends, strict=False):
        kind = attempts.counts_as(step.kind, step.surface)
        attempt.follow(step.pk, kind, step.session_id)
        if kind in attempts.REJECTIONS:
            spells, attempt = {}, attempts.Attempt()
        elif attempt.stage is attempts.AttemptStage.WORKING and step.session_id:
            spells.setdefault(step.session_id, []).append((step.created_at, end))
    return spells


def _held_another(task: Task, session: str, at: datetime) -> bool:
    """Return whether the session held another task too, so that an entry could be about either."""
    claims = Event.objects.filter(bus=task.bus_id, kind=EventKind.TASK_CLAIMED, session_id=session)
    others = claims.filter(created_at__lte=at).exclude(task=task).values("task")
    steps = Event.objects.filter(task__in=others, kind__in=STEPS, created_at__lte=at)
    rows = steps.order_by("seq").values_list("task", "kind", "session_id")
    last = {key: (kind, by) for key, kind, by in rows}
    return (EventKind.TASK_CLAIMED, session) in last.values()
