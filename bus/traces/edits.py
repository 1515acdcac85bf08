"""Records who changed which file, so that teammates are warned and a task's next holder is told."""

import os
from datetime import datetime, timedelta
from pathlib import Path

from django.db.models import QuerySet
from django.utils import timezone

from bus import backends, context
from bus.context import BusContext
from bus.models import Edit, Session, Task, TaskStatus
from bus.tasks import selectors
from bus.values import ProjectFile
from memory.core import git, intake, limits
from memory.models.prepared import Prepared, Slot
from memory.models.projects import storable
from memory.projects import places
from memory.store.transactions import writing

RECENT = timedelta(minutes=30)
FILES_SHOWN = 30


def locate_file(ctx: BusContext, file: Path) -> ProjectFile | None:
    """Return the file's project and path, or None if it is in no known project."""
    file = Path(os.path.realpath(file))
    repository = git.find(file.parent)
    place = ctx.place
    if repository and repository.top != place.top:
        place = places.locate(repository.top)
    if place.project._state.adding or not file.is_relative_to(place.top):
        return None
    path = intake.excerpt(storable(file.relative_to(place.top)), limits.PATH_CHARS)
    return ProjectFile(place.project.pk, storable(place.top), path)


def record(ctx: BusContext, file: Path) -> None:
    """Record that the session changed a file, under the task that it is doing."""
    session, edited, now = ctx.session, locate_file(ctx, file), timezone.now()
    if session is None or edited is None:
        return
    doing = [task for task in selectors.held_by(session.pk) if task.status == TaskStatus.DOING]
    task = max(doing, key=lambda task: task.updated_at, default=None)
    with writing():
        context.update_session(session, last_edit_at=now)
        backends.of(ctx.bus).file_edited(session, edited, task)
        save(session, edited, task, now)


def save(session: Session, edited: ProjectFile, task: Task | None, at: datetime) -> None:
    """Save an edit.

    One that is no longer recent is replaced, so that teammates are warned again.
    """
    edits = Edit.objects.filter(session=session, task=task, **vars(edited))
    if not edits.filter(edited_at__gt=at - RECENT).update(edited_at=at):
        edits.delete()
        Edit.objects.create(session=session, task=task, edited_at=at, **vars(edited))


def collisions(ctx: BusContext, edited: ProjectFile) -> list[Edit]:
    """Return live teammates' recent edits of a file that this session has not been warned of."""
    me = ctx.holder
    recent = _recent(
        path=edited.path, project=edited.project_id, me=me, since=timezone.now() - RECENT
    )
    return [edit for edit in recent if me not in edit.warned]


def mark_warned(ctx: BusContext, edits: list[Edit]) -> None:
    with writing():
        for edit in Edit.objects.filter(pk__in=[edit.pk for edit in edits]):
            edit.warned.append(ctx.holder)
            edit.save(update_fields=["warned"])


def files_of(task: Task) -> list[str]:
    """Return the paths that were changed under a task, newest first."""
    return list(dict.fromkeys(edit.path for edit in _under(task=task.pk)))


@Prepared
def _recent() -> QuerySet[Edit]:
    edits = Edit.objects.filter(path=Slot("path"), edited_at__gt=Slot("since"))
    edits = edits.filter(project_id=Slot("project"), session__ended_at=None)
    others = edits.exclude(session_id=Slot("me")).select_related("session", "task")
    return others.order_by("-edited_at")


@Prepared
def _under() -> QuerySet[Edit]:
    edits = Edit.objects.filter(task_id=Slot("task")).only("path")
    return edits.order_by("-edited_at")[:FILES_SHOWN]
