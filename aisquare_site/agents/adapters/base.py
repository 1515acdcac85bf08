"""The base class of every adapter. Hooks import this, so it loads no settings editor."""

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
    """One hook that we install: the client's `event`, and our `name` for it."""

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


EVERY_ABILITY = Abilities._make(True for _ in Abilities._fields)


@dataclass(frozen=True)
class Target:
    """Where an agent is connected: its user-level folder, or its folder in `project`."""

    folder: Path
    project: Path | None = None


@dataclass
class ConnectionStatus:
    """Whether an agent is connected in one folder, and what is wrong there."""

    connected: bool = False
    # What is wrong with our entries; connecting again usually puts it right.
    problems: list[str] = field(default_factory=list)
    # What only the user may grant, each with the way to do it.
    obstacles: list[str] = field(default_factory=list)


class Agent:
    """The adapter for one client.

    This base detects the client and finds its instruction file. A subclass adds hooks and settings.
    """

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
    # Set for tools that every machine has. They are never suggested, and `connect --all` skips
    # them.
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
        """Return every file that `connect` may change, whether or not it exists."""
        return []

    def connect(self, target: Target, changes: FileChanges) -> None:
        """Plan the edits in `changes`. An adapter never writes a file itself."""

    def disconnect(self, target: Target, changes: FileChanges) -> None:
        """Undo `connect`, `allow_commands` and `add_mcp`, and nothing else."""

    def allow_commands(self, target: Target, changes: FileChanges) -> None:
        """Let our harmless commands run without a permission prompt, for `--allow`."""
        changes.warnings.append(f"{self.title} has no permissions that --allow can set.")

    def renew_grants(self, target: Target, changes: FileChanges) -> None:
        """Extend an earlier `--allow` to the commands that this version adds."""

    def withdraw_grants(self, target: Target, changes: FileChanges) -> None:
        """Remove what an earlier version's `--allow` granted and this one's does not."""

    def mend_own_files(self) -> None:
        """Rewrite a file of ours that an earlier version left unsafe. Called at session start."""

    def add_mcp(self, target: Target, changes: FileChanges) -> None:
        """Register the MCP server for `--mcp`, if `connect` does not do so anyway."""

    def status(self, target: Target) -> ConnectionStatus:
        """Return the state of the connection, read from the client's own files."""
        return ConnectionStatus()

    def runs_hooks(self, target: Target) -> bool:
        """Return whether our hooks in `target` will fire, so that a second set must stay silent."""
        return self.status(target).connected

    def is_sender(self, payload: dict[str, Any]) -> bool:
        """Return whether a payload that came through another client's hooks is this client's."""
        return False

    def ignores(self, hook: str, payload: dict[str, Any]) -> bool:
        """Return whether another of this client's events will report the same thing."""
        return False

    def decode(self, data: bytes) -> dict[str, Any]:
        """Return the payload in a hook's input, or an empty one if it is not a JSON object."""
        try:
            # Each program that pipes the payload on may put a byte order mark in front.
            payload = json.loads(textfiles.decode_lossy(data).lstrip("\ufeff"), strict=False)
        except (ValueError, RecursionError):
            return {}
        return payload if isinstance(payload, dict) else {}

    def parse(self, hook: str, payload: dict[str, Any]) -> HookEvent:
        """Translate the client's payload into a `HookEvent`."""
        raise AisquareError("unknown_agent", f"{self.title} has no hooks.", self.name)

    def render(self, happened: HookEvent, said: str) -> str:
        """Return the hook's stdout, given the text for the model."""
        return said

    def wake(self, happened: HookEvent, said: str) -> int:
        """Pass the waiter's text to the idle session, and return the hook's exit code."""
        caller.current().stderr.write(said)
        return WAKE
