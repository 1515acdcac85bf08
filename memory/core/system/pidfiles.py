"""Finding and stopping our long-lived processes.

Each holds the lock of a file that names it, so an id that has been reused is never signalled.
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
# Their agent would report a signal as a failure, so they watch for their file to go.
LEAVE_WHEN_ASKED = (WAITER, MCP_SERVER)


def folder() -> Path:
    return paths.home() / "run"


@contextmanager
def announced(kind: str) -> Iterator[Path | None]:
    """Gives the file, or None where it cannot be written, as in a sandbox."""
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
    return file is not None and not os.path.exists(file)


def files() -> list[Path]:
    return sorted(folder().glob("*.*.pid"))


def kind_of(file: Path) -> str:
    return file.name.partition(".")[0]


def signature(pid: int) -> str:
    return f"{pid} {processes.namespace()}"


def pid_in(file: Path) -> int | None:
    """None if it runs in another process namespace, where its id means something else."""
    with suppress(OSError, ValueError):
        pid, namespace = file.read_text("utf-8").split()
        return int(pid) if namespace == processes.namespace() and int(pid) > 0 else None
    return None


def stop(file: Path, pid: int | None, *, ask_first: bool = False) -> bool:
    """End the holder of `file`. One that is out of a signal's reach is asked, by removing that."""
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
