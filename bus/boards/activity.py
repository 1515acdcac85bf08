"""Reads each session's recent files, open questions and wake-ups, and each task's last check."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, Exists, OuterRef
from django.utils import timezone

from bus import questions
from bus.models import CheckRun, Edit, Event, EventKind, Offer, Session, Task, TaskStatus
from bus.traces import edits
from memory.core import config

FILES_SHOWN = 10


@dataclass
class SessionActivity:
    # Changed in the last half hour, newest first.
    files: list[str] = field(default_factory=list)
    questions: list[Event] = field(default_factory=list)
    wakeups: int = 0

    def as_json(self) -> dict[str, Any]:
        return {
            "files": self.files,
            "questions": self.questions,
            "wakeups": {"used": self.wakeups, "per_hour": config.get("wake.per_hour")},
        }


def of_sessions(sessions: Sequence[Session]) -> defaultdict[str, SessionActivity]:
    """Return the activity of each session by its id, in three queries however many there are."""
    found, now = defaultdict[str, SessionActivity](SessionActivity), timezone.now()
    live = [session for session in sessions if session.ended_at is None]
    recent = Edit.objects.filter(session__in=live, edited_at__gt=now - edits.RECENT)
    for session_id, path in recent.order_by("-edited_at").values_list("session_id", "path"):
        if path not in (files := found[session_id].files) and len(files) < FILES_SHOWN:
            files.append(path)
    offers = Offer.objects.filter(session__in=live, created_at__gt=now - Offer.BUDGET_PERIOD)
    for session_id, number in offers.values_list("session_id").annotate(Count("pk")):
        found[session_id].wakeups = number
    for session_id, asked in questions.open_of(live).items():
        found[session_id].questions = asked
    return found


def latest_checks(tasks: Sequence[Task]) -> dict[int, CheckRun]:
    """Return, by task, the last run of its check by the session that holds it or held it last."""
    checked = {task.pk: task for task in tasks if task.check_command}
    runs = CheckRun.objects.filter(task__in=list(checked)).order_by("ran_at")
    # Tasks often share a check, and a run for the last one says nothing of this.
    later_claims = Event.objects.filter(
        task=OuterRef("task"), kind=EventKind.TASK_CLAIMED, created_at__gt=OuterRef("ran_at")
    )
    runs = runs.exclude(Exists(later_claims), task__status=TaskStatus.DOING)
    return {
        run.task_id: run
        for run in runs
        if run.session_id in (checked[run.task_id].claimed_by, checked[run.task_id].last_worker)
    }
