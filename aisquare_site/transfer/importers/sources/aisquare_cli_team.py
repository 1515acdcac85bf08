"""Reads the sessions, tasks and events of an aisquare-cli store."""

import re

from django.utils import timezone

from aisquare_site.transfer.importers.base import ImportRun, kept_id
from aisquare_site.transfer.importers.databases import Tables
from aisquare_site.transfer.importers.places import ProjectImporter
from aisquare_site.transfer.importers.rows import SourceRow
from aisquare_site.transfer.importers.teams import BusImporter
from bus.models import CLOSED, NOTE_KINDS, Event, EventKind, Session, Task, TaskStatus
from bus.models.sessions import REMOTE_PREFIXES, State
from bus.tasks import plans
from bus.values import TaskPlan
from memory.access.actors import ActorKind
from memory.core import intake, limits
from memory.core.errors import AisquareError

SESSION_ENDED = " (session ended)"


def teams(
    run: ImportRun, source: str, tables: Tables, places: ProjectImporter
) -> list[BusImporter]:
    by_bus: dict[str, BusImporter] = {}

    def team_of(row: SourceRow) -> BusImporter:
        place = places.by_id.get(row["project_id"], run.place)
        return by_bus.setdefault(place.project.pk, BusImporter(source, place))

    roles, tasks = {}, {}
    for row in tables["team_session"]:
        team_of(row).sessions.append(session := _session(row))
        roles[session.pk] = session.role
    for row in tables["team_task"]:
        try:
            task = tasks[row["id"]] = _task(row)
            team_of(row).tasks.append(task)
        except AisquareError as problem:
            run.report.skip("task", row["title"], problem.message)
    for row in tables["team_task"]:
        if row["id"] in tasks:
            team_of(row).needs[tasks[row["id"]].uid] = _needs(row, tasks)
    for row in sorted(tables["team_event"], key=lambda row: row.number("seq")):
        if row["kind"] not in EventKind.values:
            run.report.skip("event", row["text"], f"there are no events of kind {row['kind']} here")
            continue
        about = tasks.get(row["task_id"])
        event = _event(row, about, roles)
        team_of(row).events.append((event, about.uid if about else ""))
        if about and about.status == TaskStatus.BLOCKED and event.kind == EventKind.TASK_BLOCKED:
            about.blocked_reason = event.note
    return list(by_bus.values())


def _session(row: SourceRow) -> Session:
    seen = row.time("last_seen_at") or timezone.now()
    is_remote = row["id"].startswith(REMOTE_PREFIXES)
    return Session(
        id=_line(row, "id", 255),
        agent="mcp" if is_remote else "claude-code",
        role="" if row["role"] == "unassigned" else _line(row, "role"),
        label=_line(row, "label"),
        focus=_line(row, "focus", limits.TITLE_CHARS),
        state=row["state"] if row["state"] in State.values else State.WORKING,
        transcript_path=_line(row, "transcript_path", limits.PATH_CHARS),
        started_at=row.time("started_at") or seen,
        last_seen_at=seen,
        last_prompt_at=seen,
        ended_at=row.time("ended_at"),
    )


def _task(row: SourceRow) -> Task:
    title, detail = _line(row, "title", limits.TITLE_CHARS), row["detail"]
    if len(row["title"]) > limits.TITLE_CHARS:
        detail = f"{row['title']}\n\n{detail}"
    status = intake.choice(row["status"], "status", TaskStatus.values)
    holder, creator = _line(row, "claimed_by", 255), _line(row, "created_by", 255)
    updated_at = row.time("updated_at") or timezone.now()
    slug = re.sub(r"[^a-z0-9]+", "-", row["title"].lower()).strip("-")[:64] or "task"
    return Task(
        uid=kept_id(row["id"], Task.ID_TYPE),
        key=_line(row, "key", limits.TITLE_CHARS),
        key_is_explicit=row["key"].rstrip("-") != slug.rstrip("-"),
        status=status,
        claimed_by=holder,
        # In aisquare-cli a task in review keeps its lease. Here that would keep reviewers out.
        claim_expires_at=row.time("claim_expires_at") if status == TaskStatus.DOING else None,
        last_worker=holder,
        created_by=creator,
        untrusted_source=creator if creator.startswith(REMOTE_PREFIXES) else "",
        created_at=row.time("created_at") or updated_at,
        updated_at=updated_at,
        closed_at=updated_at if status in CLOSED else None,
        **plans.checked(TaskPlan(title, detail, _line(row, "role"))),
    )


def _needs(row: SourceRow, tasks: dict[str, Task]) -> list[str]:
    """Return the task's dependencies without dropped tasks, which do not block in aisquare-cli."""
    needs = (tasks[uid] for uid in row.strings("needs") if uid in tasks)
    return [need.uid for need in needs if need.status != TaskStatus.DROPPED]


def _event(row: SourceRow, task: Task | None, roles: dict[str, str]) -> Event:
    session_id, said = _line(row, "session_id", 255), intake.excerpt(row["text"], limits.TEXT_CHARS)
    kind = ActorKind.AGENT if session_id else ActorKind.PERSON
    title, surface = "", "cli"
    if task and row["kind"] not in NOTE_KINDS and said.startswith(task.title):
        title, said = task.title, said.removeprefix(task.title)
        # A hook's remark is not worth distilling.
        surface = "hook" if said == SESSION_ENDED else surface
        said = said.removeprefix(" — ").strip()
    return Event(
        uid=kept_id(row["id"], Event.ID_TYPE),
        kind=row["kind"],
        actor_kind=ActorKind.REMOTE if session_id.startswith(REMOTE_PREFIXES) else kind,
        surface=surface,
        session_id=session_id,
        role=roles.get(session_id, ""),
        to_role=_line(row, "to_role"),
        created_at=row.time("created_at") or timezone.now(),
        title=title,
        note=said,
    )


def _line(row: SourceRow, column: str, most: int = limits.NAME_CHARS) -> str:
    return intake.line(intake.excerpt(row[column], most - 1), column, most=most)
