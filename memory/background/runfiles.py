"""The files and locks through which workers and their callers know of each other."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memory.core import paths
from memory.core.system import locks
from memory.store import location

# Held by a home's one background worker, for as long as it lives.
WORKER = "worker.lock"
# Held by whoever is running jobs right now, in the background or not.
TURN = "turn.lock"
# Held by `qcluster` and all its children.
CLUSTER = "cluster.lock"
# Held by whoever is putting due work on the queue.
FEEDING = "feeding.lock"
WAKE = "wake"
LOG = "worker.log"


def path(name: str) -> Path:
    return paths.home() / "jobs" / name


def prepared(name: str) -> Path:
    return paths.private_folder(path(name).parent) / name


def take(name: str) -> int | None:
    """The descriptor that now holds the lock, or None if another process has it."""
    descriptor = os.open(prepared(name), os.O_RDWR | os.O_CREAT, 0o600)
    if locks.try_lock(descriptor):
        return descriptor
    os.close(descriptor)
    return None


@contextmanager
def holding(name: str, wait: float) -> Iterator[None]:
    """Or raise TimeoutError. On PostgreSQL it keeps out the workers of every home."""
    if location.url():
        from memory.store.postgresql import advisory_locks

        lock = advisory_locks.holding(name, wait)
    else:
        lock = locks.file_lock(prepared(name), wait)
    with lock:
        yield


def showing_life(name: str) -> Callable[[], None]:
    """`name` is held while this process or any child lives. Call the result now and then."""
    if not location.url():
        take(name)
        return lambda: None
    from memory.store.postgresql import advisory_locks

    renew = advisory_locks.SharedLock(name).renew
    renew()
    return renew


def is_held(name: str) -> bool:
    if location.url() and name != WORKER:
        from memory.store.postgresql import advisory_locks

        return advisory_locks.is_held(name)
    return locks.is_held(path(name))


def ring() -> None:
    prepared(WAKE).touch(0o600)


def answer() -> bool:
    """Whether somebody rang since the last answer. Ask before looking for work, never after."""
    with suppress(FileNotFoundError):
        path(WAKE).unlink()
        return True
    return False
