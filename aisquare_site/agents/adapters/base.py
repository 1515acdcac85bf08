"""The shape of every adapter. A running hook imports this, so it loads no settings editor."""

from __future__ import annotations

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from aisquare_site.agents.hooks.events import HookEvent
from aisquare_site.launcher import WAKE
from memory.core import caller, textfiles
from memory.core.errors import AisquareError

if TYPE_CHECKING:
    from aisquare_site.agents.adapters.editors.changes import FileChanges

USER, PROJECT = "user", "project"


class HookSpec(NamedTuple):
    """One of our hooks, on one of the client's events."""

    event: str
    name: str
    matcher: str = ""
    options: Mapping[str, Any] = MappingProxyType({})


class Abilities(NamedTuple):
    """What a client lets us do."""

    briefing: bool = False
    # Prompts are stored.
    prompts: bool = False
    # With a prompt, the model is told what has changed and what memory has on it.
    deltas: bool = False
    # Edits are recorded, and news arrives in the middle of a turn.
    tools: bool = False
    # It tells whether a command succeeded, so a run can prove a task's check.
    checks: bool = False
    stop_offer: bool = False
    idle_waking: bool = False
    # A command that its model runs is known to be the session's, without --as.
    identity: bool = False
    mcp: bool = False


@dataclass(frozen=True)
class Target:
    """Where an agent is connected: its user-level folder, or its folder in `project`."""

    folder: Path
    project: Path | None = None


@dataclass
class ConnectionStatus:
    connected: bool = False
    # What is wrong with our entries; connecting again usually puts it right.
    problems: list[str] = field(default_factory=list)
    # What only the user may grant, each with the way to do it.
    obstacles: list[str] = field(default_factory=list)


class Agent:
    """A client. This base finds it and shares its instruction file; a subclass adds the rest."""

    name: str
    title: str
    executable: str
    folder_name: str
    folder_variable = ""
    # Its folder in a repository. Without one there is no `--project`.
    project_folder_name = ""
    instructions_name = ""
    abilities = Abilities()
    # The real client is run in our tests, and not only read about.
    was_run = False
    has_hooks = False
    # It is on every machine, so it is never proposed, and `connect --all` leaves it out.
    on_request = False
    # Which of Claude Code's hooks, USER's or PROJECT's, this client also runs.
    borrowed_hooks: tuple[str, ...] = ()

    def config_dir(self, named: str | None = None) -> Path:
        who = caller.current()
        named = named or who.env.get(self.folder_variable)
        return who.path(named) if named else who.user_home() / self.folder_name

    def target(self, named: str | None = None, project: Path | None = None) -> Target:
        if project is None:
            return Target(self.config_dir(named))
        if not self.project_folder_name:
            message = f"{self.title} has no settings in a project. Leave out --project."
            raise AisquareError("invalid_value", message, self.name)
        return Target(project / self.project_folder_name, project)

    def detect(self, config_dir: Path) -> bool:
        return config_dir.is_dir() or self.is_on_path()

    def is_on_path(self) -> bool:
        return bool(shutil.which(self.executable, path=caller.current().env.get("PATH", "")))

    def instructions(self, config_dir: Path) -> Path | None:
        file = config_dir / self.instructions_name
        return file if self.instructions_name and file.is_file() else None

    def files(self, target: Target) -> list[Path]:
        """Every file that `connect` may change, whether or not it exists."""
        return []

    def connect(self, target: Target, changes: FileChanges) -> None:
        """Plan the edits in `changes`. An adapter never writes a file itself."""

    def disconnect(self, target: Target, changes: FileChanges) -> None:
        """Undo `connect` and the two options below, and nothing else."""

    def allow_commands(self, target: Target, changes: FileChanges) -> None:
        """For `--allow`: let the harmless commands run without a permission prompt."""
        changes.warnings.append(f"{self.title} has no permissions that --allow can set.")

    def renew_grants(self, target: Target, changes: FileChanges) -> None:
        """If `--allow` was given, extend it to what this version adds."""

    def withdraw_grants(self, target: Target, changes: FileChanges) -> None:
        """Take back what an earlier version's `--allow` gave, and this one's does not."""

    def mend_own_files(self) -> None:
        """As a session starts: rewrite a file of ours that an earlier version left unsafe."""

    def add_mcp(self, target: Target, changes: FileChanges) -> None:
        """For `--mcp`, where `connect` does not register the server anyway."""

    def status(self, target: Target) -> ConnectionStatus:
        """Read from the client's own files, which the user may have changed."""
        return ConnectionStatus()

    def runs_hooks(self, target: Target) -> bool:
        """Whether our hooks there will fire, so that a second set must keep quiet."""
        return self.status(target).connected

    def is_sender(self, payload: dict[str, Any]) -> bool:
        """Whether a payload that came through Claude Code's hooks is really this client's."""
        return False

    def decode(self, data: bytes) -> dict[str, Any]:
        """Whatever a client sends, a hook goes on with what it can make of it."""
        try:
            payload = json.loads(textfiles.decode_lossy(data), strict=False)
        except (ValueError, RecursionError):
            return {}
        return payload if isinstance(payload, dict) else {}

    def parse(self, hook: str, payload: dict[str, Any]) -> HookEvent:
        raise AisquareError("unknown_agent", f"{self.title} has no hooks.", self.name)

    def render(self, happened: HookEvent, said: str) -> str:
        """A hook's stdout, given the text for the model."""
        return said

    def wake(self, happened: HookEvent, said: str) -> int:
        """Hand the waiter's text to the idle session, and give the hook's exit code."""
        caller.current().stderr.write(said)
        return WAKE
