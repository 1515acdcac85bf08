"""Saves commits in the activity log, linked to the task that they were made for."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Max, QuerySet

from bus import events
from bus.context import BusContext
from bus.models import EventKind, Task, TaskStatus
from bus.tasks import selectors
from memory.entries import activity
from memory.models.entries import Entry, Outcome
from memory.projects import capture
from memory.store.transactions import writing

ACTION = "commit"
HASH_CHARS = 12
SHOWN = 30
EVENTS_SEARCHED = 200
LETTING_GO = (
    EventKind.TASK_REVIEW,
    EventKind.TASK_DONE,
    EventKind.TASK_BLOCKED,
    EventKind.TASK_RELEASED,
)


def record(
    ctx: BusContext, commit: str, subject: str, paths: Sequence[str], made_at: datetime
) -> None:
    """Save a commit. A repeat is ignored, since a hook manager may run the hook twice."""
    short, project = commit[:HASH_CHARS], ctx.place.project.pk
    if not capture.was_on(made_at, project, ctx.actor.session_id):
        return
    with writing():
        task = _task_at(ctx, made_at)
        uid = task.uid if task else ""
        since = _linked_to(uid).filter(created_at__gte=made_at, project_id=project)
        if not since.filter(text__startswith=short).exists():
            activity.record(
                ctx.actor,
                ctx.place,
                f"{short} {subject}",
                action=ACTION,
                outcome=Outcome.SUCCESS,
                files=paths,
                task_uid=uid,
            )


def of(task: Task) -> list[dict[str, str]]:
    """Return the latest commits for a task, oldest of them first."""
    kept = _linked_to(task.uid).filter(deleted_at=None).order_by("-created_at")[:SHOWN]
    parts = [(entry.uid, *entry.text.partition(" ")) for entry in kept]
    return [{"id": uid, "commit": short, "subject": said} for uid, short, _, said in parts[::-1]]


def latest_at() -> datetime | None:
    """Return when the last commit was recorded."""
    latest: datetime | None = Entry.objects.filter(action=ACTION).aggregate(at=Max("created_at"))[
        "at"
    ]
    return latest


def _linked_to(task_uid: str) -> QuerySet[Entry]:
    return Entry.objects.filter(action=ACTION, task_uid=task_uid)


def _task_at(ctx: BusContext, moment: datetime) -> Task | None:
    """Return the task that the session was doing at that moment.

    The commit hook runs in the background, so the session may have moved on to other work.
    """
    if not (session_id := ctx.actor.session_id):
        return None
    recent = events.of(ctx.bus).filter(seq__gt=ctx.bus.last_seq - EVENTS_SEARCHED)
    since = list(recent.filter(session_id=session_id, created_at__gt=moment).order_by("seq"))
    taken = {event.task_id for event in since if event.kind == EventKind.TASK_CLAIMED}
    let_go = [event.task for event in since if event.kind in LETTING_GO and event.task]
    doing = [task for task in selectors.held_by(session_id) if task.status == TaskStatus.DOING]
    doing.sort(key=lambda task: task.updated_at, reverse=True)
    return next((task for task in let_go + doing if task.pk not in taken), None)
