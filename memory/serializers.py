"""The JSON of entries, projects, prompts and injections, for `--json`, REST and exports alike."""

from typing import Annotated, Any, NotRequired, cast

from memory import models, signals
from memory.access.actors import ActorKind
from memory.core import text
from memory.core.schema import Out, Timestamp, described, one_of

Pool = Annotated[str, one_of(models.Pool.values)]
Kind = Annotated[str, one_of(models.Kind.values)]
Status = Annotated[str, one_of(models.Status.values)]
Outcome = Annotated[str, one_of(models.entries.Outcome.values)]
AuthorKind = Annotated[str, one_of(ActorKind.values)]
Score = Annotated[float | None, described("Only in a search. Higher is better.")]
Warnings = Annotated[list[str], described("Only if a file or a symbol was not found.")]


class DisputeOut(Out):
    other: Annotated[str, described("The id of the entry with which this one is in conflict.")]
    kind: str
    leads: bool


class EntryOut(Out):
    id: str
    pool: Pool
    project_id: str | None
    text: str
    tags: list[str]
    source: str
    created_at: Timestamp
    updated_at: Timestamp
    deleted_at: Timestamp | None
    kind: Kind
    title: str | None
    status: Status
    author: str
    author_kind: AuthorKind
    teammate: Annotated[str | None, described("Whose it is, unless it is the host's.")]
    session_id: str | None
    pinned: bool
    local: bool
    is_warning: bool
    files: list[str]
    tied_to: Annotated[list[str], described("The code that is watched, listed or mentioned.")]
    stale: Annotated[
        bool, described("That code has changed since the entry was saved or verified.")
    ]
    stale_reason: str | None
    needs_review: bool
    superseded_by: str | None
    revision: int
    task_id: str | None
    event_id: str | None
    agent: str | None
    action: str | None
    why: str | None
    quote: Annotated[str | None, described("What the user typed, if it was saved on their word.")]
    outcome: Outcome | None
    conflicts: list[DisputeOut]


def entry(row: models.Entry) -> EntryOut:
    successor = row.successor
    conflicts = signals.ask(signals.conflicts_requested, entry=row) if row.disputed else []
    return {
        "id": row.uid,
        "pool": row.pool,
        "project_id": row.project_id,
        "text": row.text,
        "tags": row.tags,
        "source": row.source,
        "created_at": text.timestamp(row.created_at),
        "updated_at": text.timestamp(row.updated_at),
        "deleted_at": text.timestamp(row.deleted_at),
        "kind": row.kind,
        "title": row.heading or None,
        "is_warning": row.is_warning,
        "status": row.status,
        "author": row.shown_author,
        "author_kind": row.author_kind,
        "teammate": row.teammate or None,
        "session_id": row.session_id or None,
        "pinned": row.pinned,
        "local": row.local,
        "files": row.files,
        "tied_to": row.tied_to,
        "stale": bool(row.stale_reason),
        "stale_reason": row.stale_reason or None,
        "needs_review": row.needs_review,
        "superseded_by": successor.uid if successor else None,
        "revision": row.revision,
        "conflicts": [conflict.seen_from(row) for conflict in conflicts],
        "task_id": row.task_uid or None,
        "event_id": row.event_uid or None,
        "outcome": row.outcome or None,
        "agent": row.agent or None,
        "action": row.action or None,
        "why": row.why or None,
        "quote": row.shown_quote or None,
    }


class FoundEntryOut(EntryOut):
    score: NotRequired[Score]


class WrittenEntryOut(EntryOut):
    warnings: NotRequired[Warnings]


class SavedEntryOut(WrittenEntryOut):
    created: Annotated[bool, described("False if the pool held this text already.")]


class RemovedOut(Out):
    removed: str


class RevisionOut(Out):
    revision: int
    action: str
    author: str
    session_id: str | None
    created_at: Timestamp
    text: str
    title: str
    tags: list[str]
    files: list[str]
    kind: Kind
    status: Status
    pool: Pool
    pinned: bool
    local: bool
    why: str


def revision(row: models.Revision) -> RevisionOut:
    data = {
        "revision": row.number,
        "action": row.action,
        "author": row.shown_author,
        "session_id": row.session_id or None,
        "created_at": text.timestamp(row.created_at),
        "text": row.text,
    }
    # The other fields are kept in a JSON column, along with those of the entry's kind.
    return cast("RevisionOut", data | row.shown_attributes)


# The bus sends these with a task, and must not import the skills app.
class FittingSkillOut(Out):
    id: Annotated[str | None, described("Its entry. A starter has none.")]
    name: str
    description: str
    starter: bool
    confidence: Annotated[str, one_of(["low", "medium", "high"])] | None
    pool: Pool | None
    stale: bool


class ProjectOut(Out):
    id: str
    root: str
    linked_repos: list[str]
    name: str


def project(row: models.Project) -> ProjectOut:
    return {"id": row.id, "root": row.shown_root, "linked_repos": row.shown_links, "name": row.name}


def pause(row: models.Pause) -> dict[str, Any]:
    return {
        "scope": row.reach,
        "id": row.target or None,
        "state": row.state,
        "since": text.timestamp(row.began_at),
        "until": text.timestamp(row.ends_at),
    }


def prompt(row: models.Prompt) -> dict[str, Any]:
    return {
        "id": row.uid,
        "project_id": row.project_id,
        "text": row.text,
        "source": row.source,
        "created_at": text.timestamp(row.created_at),
        "session_id": row.session_id or None,
    }


def injection(row: models.Injection) -> dict[str, Any]:
    pools = [item.get("pool") for item in row.entry_items]
    return {
        "injected_at": text.timestamp(row.created_at),
        "project_id": row.project_id,
        "user_count": pools.count("user"),
        "project_count": pools.count("project"),
        "entry_ids": [item["id"] for item in row.entry_items],
        "session_id": row.session_id or None,
        "trigger": row.trigger,
        "bytes": row.size,
        "budget": row.budget,
        "items": row.items,
        "left_out": row.left_out,
        "text": row.text or None,
    }
