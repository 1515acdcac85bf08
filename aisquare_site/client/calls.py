"""The `Client` class, which has a method for each command that it offers."""

import os
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import Literal, TypeAlias

from aisquare_site.client import command
from aisquare_site.client.results import Entry, Note, Task, read, read_note

PathLike: TypeAlias = str | os.PathLike[str]
Outcome: TypeAlias = Literal["success", "failed", "partial"]
TaskAction: TypeAlias = Literal["claim", "review", "done", "reopen", "block", "release", "drop"]
Time: TypeAlias = str | date | timedelta

# A search reads no further, and a command line cannot hold much more.
_QUERY_CHARS = 10_000


class Client:
    """The memory and the bus of the project that holds `folder`. Threads may share one.

    With `agent` or `session` it acts as that agent, which cannot pin or make a rule stand.
    `home` is the data folder, `env` adds variables, and `program` names another installation's
    `aisquare`. Every failure is an `AisquareError`.
    """

    def __init__(
        self,
        folder: PathLike = ".",
        *,
        agent: str | None = None,
        session: str | None = None,
        home: PathLike | None = None,
        env: Mapping[str, str] | None = None,
        program: PathLike | None = None,
        timeout: float = 60,
    ) -> None:
        named = {
            "AISQUARE_AGENT": agent,
            "AISQUARE_SESSION": session,
            "AISQUARE_HOME": _absolute(home) if home else None,
        }
        self._run = command.Command(
            [os.path.expanduser(program)] if program else command.installed_here(),
            _absolute(folder),
            {**(env or {}), **{name: value for name, value in named.items() if value}},
            timeout,
        ).run

    def remember(
        self,
        text: str,
        *,
        kind: str | None = None,
        title: str | None = None,
        tags: Iterable[str] = (),
        files: Iterable[PathLike] = (),
        action: str | None = None,
        why: str | None = None,
        outcome: Outcome | None = None,
        pool: Literal["project", "user"] | None = None,
        pin: bool = False,
        supersedes: str | None = None,
    ) -> Entry:
        """Keep a fact. With an action or an outcome it is a line of the activity log."""
        saved = self._run(
            "remember",
            stdin=text,
            kind=kind,
            title=title,
            tag=_several(tags),
            file=_several(files),
            action=action,
            why=why,
            outcome=outcome,
            pin=pin,
            supersedes=supersedes,
            user=pool == "user",
            project=pool == "project",
        )
        return read(Entry, saved)

    def search(
        self, query: str, *, limit: int = 10, kind: str | None = None, tags: Iterable[str] = ()
    ) -> list[Entry]:
        """Return what `recall` finds, best first. What failed or was replaced comes last."""
        found = self._run(
            "recall", query[:_QUERY_CHARS], limit=limit, kind=kind, tag=_several(tags)
        )
        return [read(Entry, one | {"why": one["entry_why"]}) for one in found["results"]]

    def recent(
        self,
        limit: int = 10,
        *,
        kind: str | None = None,
        tags: Iterable[str] = (),
        agent: str | None = None,
        file: PathLike | None = None,
        action: str | None = None,
        outcome: Outcome | None = None,
        since: Time | None = None,
        until: Time | None = None,
    ) -> list[Entry]:
        """Return the newest entries, newest first, of every kind unless one is named."""
        found = self._run(
            "context list",
            limit=limit,
            kind=kind or "all",
            tag=_several(tags),
            agent=agent,
            file=file and os.fspath(file),
            action=action,
            outcome=outcome,
            since=since,
            until=until,
        )
        return [read(Entry, entry) for entry in found]

    def get(self, ref: str) -> Entry:
        """Return one entry, by its id or either end of it."""
        return read(Entry, self._run("context show", ref))

    def briefing(self, *, role: str | None = None) -> str:
        """Return what a new session would be told: framed, attributed and within the budget."""
        return str(self._run("context preview", role=role)["block"])

    def add_task(
        self,
        title: str,
        *,
        detail: str = "",
        role: str | None = None,
        needs: Iterable[str] = (),
        priority: int | None = None,
        key: str | None = None,
    ) -> Task:
        """Add a task. The same title, or the same key, gives the same task again."""
        added = self._run(
            "task add",
            title,
            stdin=detail,
            detail="-" if detail else None,
            role=role,
            needs=_several(needs),
            priority=priority,
            key=key,
        )
        return read(Task, added)

    def tasks(self, *, status: str | None = None, role: str | None = None) -> list[Task]:
        """Return the tasks, oldest first."""
        return [read(Task, task) for task in self._run("task list", status=status, role=role)]

    def next_task(
        self,
        *,
        role: str | None = None,
        status: Literal["todo", "review"] = "todo",
        claim: bool = False,
    ) -> Task | None:
        """Return the next ready task, if any. Of callers that race to claim it, one gets it."""
        task = self._run("task next", role=role, status=status, claim=claim)
        return read(Task, task) if task else None

    def update_task(self, ref: str, action: TaskAction, note: str | None = None) -> Task:
        """Move a task on. `reopen` and `block` need the note, as their reason."""
        reason, remark = (note, None) if action in ("reopen", "block") else (None, note or None)
        return read(Task, self._run(f"task {action}", ref, reason=reason, note=remark))

    def note(
        self,
        text: str,
        *,
        kind: Literal["note", "decision", "question", "result"] = "note",
        to: str | None = None,
        task: str | None = None,
    ) -> Note:
        """Tell the team something. `to` is a role, a session or `human`."""
        return read_note(self._run("note", stdin=text, kind=kind, to=to, task=task))

    def notes(self, limit: int = 30) -> list[Note]:
        """Return the team's latest notes, oldest of them first."""
        return list(map(read_note, self._run("team log", limit=limit, notes=True)))


def _absolute(path: PathLike) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _several(values: Iterable[PathLike] | PathLike) -> list[str]:
    """Return the values as a list. A single string counts as one value."""
    if isinstance(values, str | os.PathLike):
        return [os.fspath(values)]
    return [os.fspath(value) for value in values]
