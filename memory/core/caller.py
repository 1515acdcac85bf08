"""Holds the environment, working directory and streams of whoever started a command.

The resident (the warm background process) serves many callers at once, so no other module reads
`os.environ`, the working directory or `sys.stdout`. They ask `current()` instead.
"""

import io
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
    """Makes the resident hand a command back, to be run in the caller's own process.

    It is not an `Exception`, so that no handler swallows it.
    """


class NeedsInput(BaseException):
    """Makes the resident fetch the caller's standard input and start the command again."""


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
    """The process that started a command, as far as the command needs to know it."""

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
    # True in a retry. Its writes and output are held back until it ends, as in the resident.
    on_trial: bool = False
    # Identifies the command, also after the resident has handed it back to its caller.
    call_id: str = ""
    state: CallState = field(default_factory=CallState)

    @classmethod
    def of_this_process(cls) -> "Caller":
        """Return a caller that describes the running process."""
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
            stdin_is_terminal=os.isatty(0) and not _is_null_device(sys.stdin),
            stdout_is_terminal=os.isatty(1) and not _is_null_device(sys.stdout),
            columns=columns,
            program=sys.argv[0],
            parent_pid=processes.parent_pid(),
        )

    def switch(self, name: str, default: bool) -> bool:
        """Read an environment variable as on or off."""
        value = self.env.get(name, "").strip().lower()
        return value in ON or (default and value not in OFF)

    def user_home(self) -> Path:
        return Path(self.env.get("HOME") or self.env.get("USERPROFILE") or Path.home())

    def folder(self) -> Path:
        """Return the working directory, or raise if it has been deleted."""
        if self.cwd is None:
            raise AisquareError(
                "not_a_project", "The current folder no longer exists. Change to one that does."
            )
        return self.cwd

    def path(self, typed: str) -> Path:
        """Return the absolute path that the caller's shell would mean by `typed`."""
        if typed == "~" or typed.startswith("~/"):
            return self.user_home() / typed[2:]
        return Path(typed) if os.path.isabs(typed) else self.folder() / typed

    def require_own_process(self) -> None:
        """Leave the resident, so that the command runs again in the caller's own process.

        Call it before waiting, or before touching the terminal or a file that the caller named.
        """
        if self.in_resident or self.on_trial:
            raise NeedsOwnProcess

    def require_same_processes(self) -> None:
        """Leave the resident if process ids mean something else there, as across containers."""
        if self.pid_namespace not in (None, processes.namespace()):
            self.require_own_process()

    def ancestors(self) -> Iterator[processes.ProcessInfo]:
        """Return the caller's parent processes, nearest first."""
        self.require_same_processes()
        return processes.lineage(self.parent_pid)

    def read_stdin(self) -> bytes:
        """Return the caller's standard input, or raise if it is over the limit."""
        if self.stdin is None:
            if self.in_resident:
                raise NeedsInput
            self.stdin = sys.stdin.buffer.read(limits.INPUT_BYTES + 1) if sys.stdin else b""
        if len(self.stdin) > limits.INPUT_BYTES:
            raise AisquareError(
                "invalid_value", f"Standard input is over {limits.INPUT_BYTES >> 20} MB. Send less."
            )
        return self.stdin


def _is_null_device(stream: Any) -> bool:
    """Return whether a stream that Windows calls a terminal is NUL. A console is no `FileIO`."""
    buffer = getattr(stream, "buffer", None)
    return os.name == "nt" and isinstance(getattr(buffer, "raw", buffer), io.FileIO)


_current: ContextVar[Caller | None] = ContextVar("caller", default=None)


def current() -> Caller:
    """Return the caller being served, or else one for this process."""
    return _current.get() or Caller.of_this_process()


@contextmanager
def serving(caller: Caller) -> Iterator[Caller]:
    """Make `caller` the current caller inside the block."""
    token = _current.set(caller)
    try:
        yield caller
    finally:
        _current.reset(token)
