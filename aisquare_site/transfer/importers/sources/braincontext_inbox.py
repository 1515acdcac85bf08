"""Reads braincontext's inbox. A task thread becomes a task, and every message an event."""

from django.utils import timezone

from aisquare_site.transfer.importers.base import ImportRun, kept_id
from aisquare_site.transfer.importers.databases import Tables
from aisquare_site.transfer.importers.rows import SourceRow
from aisquare_site.transfer.importers.sources.braincontext_items import NAME
from aisquare_site.transfer.importers.teams import BusImporter
from bus.models import CLOSED, Event, EventKind, Task, TaskStatus
from bus.tasks import plans
from bus.values import TaskPlan
from memory.access.actors import ActorKind
from memory.core import intake, limits
from memory.core.errors import AisquareError

# Claims do not carry over, so work in progress is to do again.
STATUSES = {
    "resolved": TaskStatus.DONE,
    "declined": TaskStatus.DROPPED,
    "cancelled": TaskStatus.DROPPED,
}


def teams(run: ImportRun, tables: Tables) -> list[BusImporter]:
    team, threads = (
        BusImporter(NAME, run.place),
        {row["id"]: row for row in tables["inbox_threads"]},
    )
    openings: dict[str, SourceRow] = {}
    for row in tables["inbox_messages"]:
        if (thread := threads.get(row["thread_id"])) and row["body"].strip():
            is_first = openings.setdefault(thread["id"], row) is row
            task_uid = kept_id(thread["id"], Task.ID_TYPE) if thread["kind"] == "task" else ""
            if not (is_first and task_uid):
                team.events.append((_event(row, thread, is_first), task_uid))
    for thread in threads.values():
        try:
            if thread["kind"] == "task":
                team.tasks.append(
                    _task(thread, openings.get(thread["id"], SourceRow(None))["body"])
                )
        except AisquareError as problem:
            run.report.skip("task", thread["title"], problem.message)
    return [team] if threads else []


def _task(thread: SourceRow, opening: str) -> Task:
    status = STATUSES.get(thread["status"], TaskStatus.TODO)
    updated_at, sender = thread.time("updated_at") or timezone.now(), _member(thread["from_handle"])
    addressee = thread["assignee_handle"] and f"For @{thread['assignee_handle']}."
    detail = "\n\n".join(filter(None, [opening, addressee]))
    plan = TaskPlan(thread["title"], detail, priority=int(thread.flag("urgent")))
    return Task(
        uid=kept_id(thread["id"], Task.ID_TYPE),
        key=f"inbox-{thread.number('num')}",
        status=status,
        created_by=sender,
        # Another member wrote it.
        untrusted_source="" if status in CLOSED else sender,
        created_at=thread.time("created_at") or updated_at,
        updated_at=updated_at,
        closed_at=thread.time("closed_at") or updated_at if status in CLOSED else None,
        **plans.checked(plan),
    )


def _event(row: SourceRow, thread: SourceRow, is_first: bool) -> Event:
    said = row["body"] if thread["kind"] == "task" else f"{thread['title']}: {row['body']}"
    return Event(
        uid=kept_id(row["id"], Event.ID_TYPE),
        kind=EventKind.QUESTION if is_first and thread["kind"] == "ask" else EventKind.NOTE,
        actor_kind=ActorKind.REMOTE,
        surface="import",
        session_id=_member(row["author_handle"]),
        created_at=row.time("created_at") or timezone.now(),
        note=intake.excerpt(said, limits.TEXT_CHARS),
    )


def _member(handle: str) -> str:
    return intake.line(f"{NAME}:{handle}"[:255], "member")
