"""Connects and disconnects agents, and records where in `connections.json`."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from aisquare_site.agents.adapters.base import Agent, ConnectionStatus, Target
from aisquare_site.agents.adapters.editors.changes import FileChanges
from memory.background import worker_is_wanted
from memory.core import caller, paths, text, textfiles
from memory.core.errors import AisquareError
from memory.core.system import locks
from memory.entries import imports
from memory.exchange import instructions, managed
from memory.projects.scope import Scope
from memory.transcripts import clientpaths, scans
from memory.transcripts.storage import withheld

# By agent, then by its config folder: what `connect` wants `disconnect` to know.
ConnectionRecords = dict[str, dict[str, dict[str, Any]]]


@dataclass
class ConnectionResult:
    """What connecting or disconnecting one agent changed, or would change."""

    name: str
    config_dir: str
    hooks_installed: bool = False
    imported: int = 0
    changed: list[str] = field(default_factory=list)
    # Only a dry run has one.
    diff: str | None = None
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return vars(self)


def connect(
    agent: Agent, target: Target, *, allow: bool = False, mcp: bool = False, dry_run: bool = False
) -> ConnectionResult:
    def plan(changes: FileChanges) -> None:
        agent.connect(target, changes)
        agent.withdraw_grants(target, changes)
        if allow:
            agent.allow_commands(target, changes)
        if mcp:
            agent.add_mcp(target, changes)

    outcome = _apply(agent, target, plan, dry_run=dry_run, stays=True)
    if not dry_run:
        outcome.hooks_installed = agent.has_hooks
        with suppress(AisquareError):
            outcome.obstacles = agent.status(target).obstacles
    return outcome


def refresh(agent: Agent, target: Target, *, dry_run: bool = False) -> ConnectionResult:
    """Bring a connection up to this version, with the options that it was made with."""

    def plan(changes: FileChanges) -> None:
        agent.connect(target, changes)
        agent.withdraw_grants(target, changes)
        agent.renew_grants(target, changes)

    who = caller.current()
    # AISQUARE_PROJECT here is meant for this one command, and must not be written into a client's
    # settings.
    env = {name: value for name, value in who.env.items() if name != "AISQUARE_PROJECT"}
    with caller.serving(replace(who, env=env)):
        return _apply(agent, target, plan, dry_run=dry_run, stays=True)


def disconnect(agent: Agent, target: Target, *, dry_run: bool = False) -> ConnectionResult:
    return _apply(
        agent, target, lambda c: agent.disconnect(target, c), dry_run=dry_run, stays=False
    )


def status(agent: Agent, target: Target) -> ConnectionStatus:
    """Return the agent's status, plus a problem if it has grants that `refresh` would withdraw."""
    found = agent.status(target)
    changes = FileChanges(_read().get(agent.name, {}).get(str(target.folder), {}))
    agent.withdraw_grants(target, changes)
    if changes.changed():
        found.problems.append("an earlier --allow permits more than this version's")
    return found


def share_instructions(
    here: Scope, agent: Agent, target: Target, outcome: ConnectionResult
) -> None:
    """Import the agent's user-level instruction file, so that other agents know it too."""
    if target.project or not (path := agent.instructions(target.folder)):
        return
    try:
        file = textfiles.read(path, textfiles.MIB * 10)
        outcome.imported = imports.mirror_file(
            here.actor,
            here.place,
            instructions.split(managed.divide(text.clean(file.text), str(path))[0]),
            agent=agent.name,
            origin=str(path),
            is_purged=withheld.PurgedTexts().are_in,
        )
    except AisquareError as problem:
        outcome.warnings.append(f"{path} was not imported: {problem.message}")


def read_past(here: Scope) -> str:
    """Have the worker read the project's past, and return a line that says so."""
    moved = [
        (variable, str(folder))
        for name, folder, is_of_project in all_recorded()
        if (variable := clientpaths.FOLDER_VARIABLES.get(name)) and not is_of_project
    ]
    if not scans.start(here.actor.user_id, here.place, moved):
        return "Capture is off, so this project's past is read only once it is on again."
    how = "`aisquare status` shows the progress"
    how = how if worker_is_wanted() else "it starts with `aisquare worker --drain`"
    return (
        f"Reading this project's past sessions, commits and agents' notes in the background; {how}."
    )


def recorded(agent: Agent) -> list[Target]:
    """Return the user-level folders in which the agent was connected."""
    folders = _read().get(agent.name, {})
    return [Target(Path(folder)) for folder, memo in folders.items() if not memo.get("project")]


def all_recorded() -> list[tuple[str, Path, bool]]:
    """Return each connection as (agent, folder, whether it is a project's), oldest first."""
    return [
        (name, Path(folder), bool(memo.get("project")))
        for name, folders in _read().items()
        for folder, memo in folders.items()
    ]


def _apply(
    agent: Agent, target: Target, plan: Callable[[FileChanges], None], *, dry_run: bool, stays: bool
) -> ConnectionResult:
    key, outcome = str(target.folder), ConnectionResult(agent.name, str(target.folder))
    # Hooks must come out even if the home is gone or read-only, and make no new one.
    with _ledger(dry_run or not (stays or os.access(paths.home(), os.W_OK))) as ledger:
        memos = ledger.setdefault(agent.name, {})
        memo = memos.setdefault(key, {}) if stays else memos.pop(key, {})
        memo["project"] = bool(target.project)
        changes = FileChanges(memo, shared=bool(target.project))
        plan(changes)
        outcome.changed = list(map(str, changes.changed()))
        outcome.warnings, outcome.notes = changes.warnings, changes.notes
        if dry_run:
            outcome.diff = changes.diff()
        else:
            changes.save()
    return outcome


@contextmanager
def _ledger(read_only: bool) -> Iterator[ConnectionRecords]:
    if read_only:
        yield _read()
        return
    with locks.file_lock(paths.private_folder(paths.home()) / "config.lock", wait=10):
        ledger = _read()
        yield ledger
        textfiles.write_atomic(_file(), json.dumps(ledger, indent=2).encode())


def _read() -> ConnectionRecords:
    """Return the records. They only make disconnecting tidier, so a damaged file reads as empty."""
    with suppress(AisquareError, ValueError, AttributeError, TypeError):
        stored = json.loads(textfiles.read(_file()).text)
        return {
            name: {folder: dict(memo) for folder, memo in folders.items()}
            for name, folders in stored.items()
        }
    return {}


def _file() -> Path:
    return paths.home() / "connections.json"
