"""Finds and stops our long-lived processes, through their pid files.

Each process holds a lock on its file, so a pid that has been reused is never signalled.
"""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from memory.core import paths
from memory.core.system import locks, processes

STOP_WAIT_S = 3
WORKER, ATTACHED_WORKER = "worker", "attached-worker"
WAITER, MCP_SERVER = "waiting-hook", "mcp-server"
SUPERVISOR = "supervisor"
# These exit when their file is deleted, because their agent would report a signal as a failure.
LEAVE_WHEN_ASKED = (WAITER, MCP_SERVER)


def folder() -> Path:
    return paths.home() / "run"


@contextmanager
def announced(kind: str) -> Iterator[Path | None]:
    """Hold a pid file for this process. Yield it, or None if it cannot be written."""
    file = folder() / f"{kind}.{os.urandom(6).hex()}.pid"
    with ExitStack() as held:
        with suppress(OSError):
            for dead in filter(locks.is_abandoned, files()):
                dead.unlink(missing_ok=True)
        with suppress(OSError):
            folder().mkdir(0o700, exist_ok=True)
            held.enter_context(locks.held_file(file, signature(os.getpid())))
        yield file if os.path.exists(file) else None


def is_dismissed(file: Path | None) -> bool:
    """Return whether this process has been asked to exit, by deleting its pid file."""
    return file is not None and not os.path.exists(file)


def files() -> list[Path]:
    return sorted(folder().glob("*.*.pid"))


def kind_of(file: Path) -> str:
    return file.name.partition(".")[0]


def signature(pid: int) -> str:
    """Return the content of a pid file: the pid and its namespace."""
    return f"{pid} {processes.namespace()}"


def pid_in(file: Path) -> int | None:
    """Return the pid in a file, or None if it belongs to another PID namespace."""
    with suppress(OSError, ValueError):
        pid, namespace = file.read_text("utf-8").split()
        return int(pid) if namespace == processes.namespace() and int(pid) > 0 else None
    return None


def stop(file: Path, pid: int | None, *, ask_first: bool = False) -> bool:
    """End the process that holds `file`, and return whether it has gone.

    Without a `pid`, or with `ask_first`, the file is deleted, which asks the process to exit.
    """
    try:
        lock = os.open(file, os.O_RDWR)
    except FileNotFoundError:
        return True
    signals = (signal.SIGTERM, getattr(signal, "SIGKILL", signal.SIGTERM))
    try:
        for signum in (None, *signals) if ask_first else signals:
            with suppress(OSError):
                if pid is None or signum is None:
                    file.unlink()
                elif locks.try_lock(lock):
                    return True
                else:
                    os.kill(pid, signum)
            deadline = time.monotonic() + STOP_WAIT_S
            while time.monotonic() < deadline:
                if locks.try_lock(lock):
                    return True
                time.sleep(0.01)
        return False
    finally:
        os.close(lock)
