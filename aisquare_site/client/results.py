"""The dataclasses that the client returns. Their fields are named after the commands' JSON keys."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, TypeVar


@dataclass(frozen=True)
class Entry:
    id: str
    text: str
    title: str | None
    kind: str
    status: str
    pool: str
    tags: tuple[str, ...]
    files: tuple[str, ...]
    pinned: bool
    author: str
    author_kind: str
    agent: str | None
    action: str | None
    why: str | None
    quote: str | None
    outcome: str | None
    task_id: str | None
    # The code that it is about has changed since it was saved.
    stale: bool
    stale_reason: str | None
    created_at: datetime
    updated_at: datetime
    # Only from a search. Higher is better.
    score: float | None


@dataclass(frozen=True)
class Task:
    id: str
    title: str
    detail: str | None
    status: str
    role: str | None
    priority: int
    needs: tuple[str, ...]
    claimed_by: str | None
    blocked_reason: str | None
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True)
class Note:
    id: str
    seq: int
    kind: str
    text: str
    actor: str
    session_id: str | None
    task_id: str | None
    to_role: str | None
    to_session: str | None
    created_at: datetime


Result = TypeVar("Result", Entry, Task, Note)


def read(result: type[Result], data: dict[str, Any]) -> Result:
    """Build a result from a command's JSON, ignoring keys that a later version adds."""
    return result(**{f.name: _typed(f.name, data.get(f.name)) for f in fields(result)})


def read_note(event: dict[str, Any]) -> Note:
    outer = {"kind": event["kind"].removeprefix("team."), "created_at": event["ts"]}
    return read(Note, event["payload"] | outer)


def _typed(name: str, value: Any) -> Any:
    if name.endswith("_at"):
        return datetime.fromisoformat(value)
    return tuple(value) if isinstance(value, list) else value
