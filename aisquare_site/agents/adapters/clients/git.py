"""The adapter for git, whose post-commit hook reports commits to the bus."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aisquare_site.agents.adapters.base import Agent, ConnectionStatus, Target
from aisquare_site.agents.adapters.config import commandlines, githook
from aisquare_site.agents.hooks import events, post_commit
from memory.core import caller, git
from memory.core.errors import AisquareError

if TYPE_CHECKING:
    from aisquare_site.agents.adapters.editors.changes import FileChanges

_COMMIT = re.compile(r"[0-9a-f]{40,64}")


class GitAgent(Agent):
    """Treats git as a client, whose folder is the one with this repository's hooks."""

    name = title = executable = "git"
    folder_name = ".git/hooks"
    has_hooks = was_run = on_request = True

    def config_dir(self, named: str | None = None) -> Path:
        if named:
            return super().config_dir(named)
        folder = _hooks_folder() or (caller.current().cwd or Path("/")) / self.folder_name
        # husky overwrites `.husky/_` at each install, and runs the user's scripts in `.husky`.
        return folder.parent if _is_husky(folder.parent) and folder.name == "_" else folder

    def detect(self, config_dir: Path) -> bool:
        return True

    def files(self, target: Target) -> list[Path]:
        return [target.folder / events.COMMIT]

    def connect(self, target: Target, changes: FileChanges) -> None:
        folder, [hook] = target.folder, self.files(target)
        _require_usable(folder)
        real = folder.resolve()
        repository = git.find(real)
        is_private = bool(repository and real.is_relative_to(repository.common_dir))
        # A hook in the working tree may be committed, so it must not contain a local path.
        shared_root = repository.top if repository and not is_private else None
        command = [
            *commandlines.program(Target(folder, shared_root)),
            "hook",
            hook.name,
            "--agent=git",
        ]
        githook.install(changes, hook, command, is_sourced=_is_husky(folder))
        if shared_root:
            changes.notes.append(
                f"{hook} is in a working tree. Other worktrees and your team get it once it is "
                "committed, and it does nothing where aisquare is not on PATH."
            )
        elif not is_private:
            changes.notes.append("Every repository that uses this folder now records its commits.")

    def disconnect(self, target: Target, changes: FileChanges) -> None:
        githook.uninstall(changes, self.files(target)[0])

    def status(self, target: Target) -> ConnectionStatus:
        [hook] = self.files(target)
        if not (hook.is_file() and (program := githook.program(hook))):
            return ConnectionStatus()
        status = ConnectionStatus(True, commandlines.program_problems(program))
        if not (os.access(hook, os.X_OK) or _is_husky(target.folder)):
            status.obstacles.append(f"Make {hook} executable, or git skips it.")
        here = _repository()
        if here and target.folder == here.common_dir / "hooks":
            in_use = self.target()
            if in_use != target and not self.status(in_use).connected:
                status.problems.append(f"core.hooksPath now names {in_use.folder}")
        return status

    def decode(self, data: bytes) -> dict[str, Any]:
        """Parse what `git diff-tree -z` prints: the hash, the subject, then the files."""
        commit, subject, *names = (data.decode(errors="replace") + "\0").split("\0")
        files = [name for raw in names if (name := raw.removeprefix("\n"))]
        return {"commit": commit, "subject": subject, "files": files}

    def parse(self, hook: str, payload: dict[str, Any]) -> post_commit.CommitEvent:
        if hook != events.COMMIT or not _COMMIT.fullmatch(payload["commit"]):
            message = "git reports only commits, through the hook of `agents connect git`."
            raise AisquareError("invalid_value", message, hook)
        return post_commit.CommitEvent(
            name=hook,
            agent=self.name,
            commit=payload["commit"],
            message=payload["subject"],
            paths=tuple(payload["files"]),
        )


def _repository() -> git.GitRepository | None:
    folder = caller.current().cwd
    return git.find(folder.resolve()) if folder else None


def _hooks_folder() -> Path | None:
    """Ask git for the hooks folder, since `core.hooksPath` may be included or set per worktree."""
    import subprocess

    from memory.core import gitcommand

    if not (repository := _repository()):
        return None
    # Not `gitcommand.output`, which turns hooks off, nor the variables by which some clients do.
    words, env = ["rev-parse", "--git-path", "hooks"], gitcommand.environment()
    with suppress(OSError, subprocess.SubprocessError):
        done = gitcommand.run(words, env, cwd=repository.top, timeout=10)
        done.check_returncode()
        named = os.fsdecode(done.stdout.removesuffix(b"\n"))
        return Path(os.path.normpath(repository.top / named))
    return repository.common_dir / "hooks"


def _is_husky(folder: Path) -> bool:
    return os.path.isfile(folder / "_" / "h")


def _require_usable(folder: Path) -> None:
    if folder.parent.name == ".git" and not folder.parent.is_dir():
        message = "This folder is in no git repository. Change to one, or run `git init`."
        raise AisquareError("not_a_project", message, GitAgent.name)
    if folder.exists() and not folder.is_dir():
        message = f"Hooks are off here, as {folder} is no folder. Unset core.hooksPath."
        raise AisquareError("invalid_value", message, str(folder))
