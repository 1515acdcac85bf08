"""The JSON of sessions, events and tasks, for --json, REST and MCP."""

from typing import Annotated

from bus import models
from bus.code import selectors as code_selectors
from bus.traces import commits, edits
from bus.usage import tokens
from memory.core import text
from memory.core.schema import Out, Timestamp, described, one_of
from memory.serializers import AuthorKind

Status = Annotated[str, one_of(models.TaskStatus.values)]
State = Annotated[str, one_of(models.State.values)]


class SessionOut(Out):
    id: str
    project_id: str
    role: str | None
    label: str | None
    focus: str | None
    started_at: Timestamp
    last_seen_at: Timestamp
    ended_at: Timestamp | None
    cursor: int
    state: State
    transcript_path: str | None
    agent: str
    branch: str | None
    teammate: str | None


def session(row: models.Session) -> SessionOut:
    return {
        "id": row.id,
        "project_id": row.bus_id,
        "role": row.role or "unassigned",
        "label": row.label or None,
        "focus": row.focus or None,
        "started_at": text.timestamp(row.started_at),
        "last_seen_at": text.timestamp(row.last_seen_at),
        "ended_at": text.timestamp(row.ended_at),
        "cursor": row.cursor,
        "state": row.state,
        "transcript_path": (row.shows_paths and row.transcript_path) or None,
        "agent": row.agent,
        "branch": row.branch or None,
        "teammate": row.teammate or None,
    }


class EventPayload(Out):
    seq: int
    id: str
    project_id: str
    session_id: str | None
    text: str
    task_id: str | None
    to_role: str | None
    to_session: str | None
    actor: AuthorKind
    teammate: str | None
    forced: bool


class EventOut(Out):
    kind: Annotated[str, one_of(f"team.{kind}" for kind in models.EventKind.values)]
    scope: str
    payload: EventPayload
    source: str
    ts: Timestamp


def event(row: models.Event) -> EventOut:
    return {
        "kind": f"team.{row.kind}",
        "scope": "project",
        "payload": {
            "seq": row.seq,
            "id": row.uid,
            "project_id": row.bus_id,
            "session_id": row.session_id or None,
            "text": row.text,
            "task_id": row.task.uid if row.task else None,
            "to_role": row.to_role or None,
            "to_session": row.to_session or None,
            "actor": row.actor_kind,
            "teammate": row.teammate or None,
            "forced": row.forced,
        },
        "source": row.session_id or row.surface,
        "ts": text.timestamp(row.created_at),
    }


class Proof(Out):
    session_id: str
    passed: bool
    commit: str | None
    ran_at: Timestamp


class CodeOut(Out):
    checkout: Annotated[str | None, described("Its folder, if that is on this machine.")]
    branch: str | None
    commit: str | None
    base: Annotated[str | None, described("The commit that the work builds on.")]
    uncommitted: Annotated[bool, described("`commit` is a snapshot of uncommitted files.")]
    files: Annotated[list[str], described("Those that the work changes.")]


def code(row: models.Task) -> CodeOut | None:
    if not row.code:
        return None
    return {
        "checkout": (code_selectors.shows_paths() and row.checkout) or None,
        "branch": row.code["branch"] or None,
        "commit": row.code["commit"] or None,
        "base": row.code["base"] or None,
        "uncommitted": row.code["uncommitted"],
        "files": sorted(row.code["files"]),
    }


class StepOut(Out):
    why: str
    command: Annotated[str, described("To run in your checkout. It may be empty.")]


class TaskOut(Out):
    id: str
    project_id: str
    key: str
    title: str
    detail: str | None
    status: Status
    role: str | None
    needs: list[str]
    claimed_by: str | None
    claim_expires_at: Timestamp | None
    created_by: str | None
    created_at: Timestamp
    updated_at: Timestamp
    priority: int
    blocked_reason: str | None
    check: Annotated[str | None, described("A command that a session must be seen to pass.")]
    proof: Proof | None
    code: Annotated[CodeOut | None, described("The work that was last handed in.")]
    needs_approval: Annotated[bool, described("It came from a remote caller, and wakes nobody.")]


def task(row: models.Task) -> TaskOut:
    return {
        "id": row.uid,
        "project_id": row.bus_id,
        "key": row.key,
        "title": row.title,
        "detail": row.detail or None,
        "status": row.status,
        "role": row.role or None,
        "needs": sorted(row.need_ids()),
        "claimed_by": row.claimed_by or None,
        "claim_expires_at": text.timestamp(row.claim_expires_at),
        "created_by": row.created_by or None,
        "created_at": text.timestamp(row.created_at),
        "updated_at": text.timestamp(row.updated_at),
        "priority": row.priority,
        "blocked_reason": row.blocked_reason or None,
        "check": row.trusted_check or None,
        "proof": row.proof,
        "code": code(row),
        "needs_approval": bool(row.untrusted_source or row.check_source),
    }


class TaskWithFiles(TaskOut):
    files: Annotated[list[str], described("Changed under it so far, newest first.")]


class TaskCommit(Out):
    id: Annotated[str, described("Its entry in the activity log.")]
    commit: str
    subject: str


class TokensOut(Out):
    total: int
    input: int
    cached: Annotated[int, described("Input that was read from the vendor's cache.")]
    output: int


class TaskWithHistory(TaskWithFiles):
    tokens: Annotated[TokensOut, described("Used on this machine while a session held it.")]
    history: list[EventOut]
    commits: Annotated[list[TaskCommit], described("Made for it, oldest first.")]


def task_with_history(row: models.Task, history: list[models.Event]) -> TaskWithHistory:
    used = tokens.of_task(row)
    return {
        **task(row),
        "tokens": {
            "total": used.total,
            "input": used.input,
            "cached": used.cached,
            "output": used.output,
        },
        "history": [event(one) for one in history],
        "files": edits.files_of(row),
        "commits": [
            {"id": made["id"], "commit": made["commit"], "subject": made["subject"]}
            for made in commits.of(row)
        ],
    }
