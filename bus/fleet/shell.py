"""Runs a command that a person gave, with a time limit, and keeps the end of its output."""

import os
import signal
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from bus.fleet import git
from memory.core import intake, limits, text
from memory.core.system import processes

# Much more than is shown, so that a secret is seen whole before the text is cut.
_KEPT_BYTES = 48_000
# Its stdin is a pipe from us, which closes however we die. The whole group is then killed.
_GUARDED = """exec 3<&0 </dev/null
(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 &
exec sh -c "$1" 3<&-"""


@dataclass(frozen=True)
class ShellResult:
    passed: bool
    # How it ended, such as "exited with 2".
    ending: str
    # The end of what it printed, cleaned and redacted.
    output: str


def run(
    command: str, folder: Path, timeout: float, env: Mapping[str, str] | None = None
) -> ShellResult:
    """Run a line of shell with no input. Nothing that it starts outlives it, or us."""
    has_groups = hasattr(os, "killpg")
    process = subprocess.Popen(
        ["/bin/sh", "-c", _GUARDED, "sh", command] if has_groups else command,
        shell=not has_groups,
        cwd=folder,
        env={**git.environment(), "PWD": str(folder), **(env or {})},
        stdin=subprocess.PIPE if has_groups else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        **processes.detached(),
    )
    tail = bytearray()
    reader = threading.Thread(target=_read, args=(process.stdout, tail), daemon=True)
    reader.start()
    try:
        code = process.wait(timeout)
        ending = f"exited with {code}" if code >= 0 else f"was killed by signal {-code}"
    except subprocess.TimeoutExpired:
        code, ending = 1, f"did not end within {timeout:g} s"
    finally:
        _kill(process)
    # A daemon that left the group may hold the pipe open for ever.
    reader.join(2)
    return ShellResult(code == 0, ending, _shown(bytes(tail)))


def _read(stream: IO[bytes], tail: bytearray) -> None:
    with stream:
        while chunk := os.read(stream.fileno(), 1 << 16):
            tail += chunk
            del tail[:-_KEPT_BYTES]


def _kill(process: subprocess.Popen[bytes]) -> None:
    """Kill the command's group, and its children that made groups of their own."""
    if process.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
        process.kill()
    if process.stdin:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.stdin.close()
    process.wait()


def _shown(tail: bytes) -> str:
    said = intake.prose(tail.decode(errors="replace"), "output", most=_KEPT_BYTES)
    if len(said) <= limits.CHECK_OUTPUT_CHARS:
        return said
    end = said[-limits.CHECK_OUTPUT_CHARS :]
    return text.ELLIPSIS + end[max(end.find("\n", 0, 200), 0) :]
