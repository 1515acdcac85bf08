"""Whoever started this command: their environment, folder and streams.

The resident serves many callers from one process, so no other module reads `os.environ`, the
working directory or `sys.stdout`.
"""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from memory.core import limits
from memory.core.errors import AisquareError
from memory.core.system import processes

ON = frozenset({"1", "true", "yes", "on"})
OFF = frozenset({"0", "false", "no", "off"})


class NeedsOwnProcess(BaseException):
    """The resident hands this call back. Not an Exception, so that no handler swallows it."""


class NeedsInput(BaseException):
    """The resident asks for the caller's standard input and starts the call again."""


@dataclass
class CallState:
    """What is cached or noted while one command runs, and forgotten when it ends.

    `dataclasses.replace` shares it between callers. Give a new one to a caller with another home
    or profile.
    """

    # The parsed settings; see `config.load`.
    config: dict[str, Any] | None = None
    # Whether the store has been found to need no migration.
    store_is_current: bool = False
    # A checkout that may have been split from its project. The command ends with a notice of that.
    parted_checkout: Path | None = None
    # In a hook: where its session was started, and whether that start has been saved already.
    session_folder: Path | None = None
    session_started: bool = False
    # How many calls went to a team server, by the caller's `on_trial`. It numbers their ids.
    remote_calls: dict[bool, int] = field(default_factory=lambda: {False: 0, True: 0})


@dataclass
class Caller:
    env: Mapping[str, str]
    cwd: Path | None
    stdout: TextIO
    stderr: TextIO
    stdin: bytes | None = None
    stdin_is_terminal: bool = False
    stdout_is_terminal: bool = False
    columns: int = 80
    program: str = ""
    profile: str | None = None
    pid_namespace: str | None = None
    parent_pid: int = 0
    in_resident: bool = False
    # A retry whose writes and output are held back, as the resident's are, until it ends.
    on_trial: bool = False
    # The same in the resident and in the process to which it hands the call back.
    call_id: str = ""
    state: CallState = field(default_factory=CallState)

    @classmethod
    def of_this_process(cls) -> "Caller":
        try:
            cwd = Path.cwd()
        except OSError:
            cwd = None
        try:
            columns = os.get_terminal_size(1).columns or 80
        except OSError:
            columns = 80
        return cls(
            env=dict(os.environ),
            cwd=cwd,
            stdout=sys.stdout,
            stderr=sys.stderr,
            stdin_is_terminal=os.isatty(0),
            stdout_is_terminal=os.isatty(1),
            columns=columns,
            program=sys.argv[0],
            parent_pid=os.getppid(),
        )

    def switch(self, name: str, default: bool) -> bool:
        value = self.env.get(name, "").strip().lower()
        return value in ON or (default and value not in OFF)

    def user_home(self) -> Path:
        return Path(self.env.get("HOME") or self.env.get("USERPROFILE") or Path.home())

    def folder(self) -> Path:
        if self.cwd is None:
            raise AisquareError(
                "not_a_project", "The current folder no longer exists. Change to one that does."
            )
        return self.cwd

    def path(self, typed: str) -> Path:
        """An absolute path, read as the caller's shell would read it."""
        if typed == "~" or typed.startswith("~/"):
            return self.user_home() / typed[2:]
        return Path(typed) if os.path.isabs(typed) else self.folder() / typed

    def require_own_process(self) -> None:
        """Call before touching a file that the caller named or their terminal, or waiting."""
        if self.in_resident or self.on_trial:
            raise NeedsOwnProcess

    def ancestors(self) -> Iterator[processes.ProcessInfo]:
        """Nearest first. The resident may look them up only if it counts processes alike."""
        if self.pid_namespace not in (None, processes.namespace()):
            self.require_own_process()
        return processes.lineage(self.parent_pid)

    def read_stdin(self) -> bytes:
        if self.stdin is None:
            if self.in_resident:
                raise NeedsInput
            self.stdin = sys.stdin.buffer.read(limits.INPUT_BYTES + 1) if sys.stdin else b""
        if len(self.stdin) > limits.INPUT_BYTES:
            raise AisquareError(
                "invalid_value", f"Standard input is over {limits.INPUT_BYTES >> 20} MB. Send less."
            )
        return self.stdin


_current: ContextVar[Caller | None] = ContextVar("caller", default=None)


def current() -> Caller:
    return _current.get() or Caller.of_this_process()


@contextmanager
def serving(caller: Caller) -> Iterator[Caller]:
    token = _current.set(caller)
    try:
        yield caller
    finally:
        _current.reset(token)
