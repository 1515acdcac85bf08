"""Manages the lock files and the wake file through which workers and their callers cooperate."""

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
    """Return the path of a file in the jobs folder, making the folder if needed."""
    return paths.private_folder(path(name).parent) / name


def take(name: str) -> int | None:
    """Take a lock without waiting. Return its descriptor, or None if another process has it."""
    descriptor = os.open(prepared(name), os.O_RDWR | os.O_CREAT, 0o600)
    if locks.try_lock(descriptor):
        return descriptor
    os.close(descriptor)
    return None


@contextmanager
def holding(name: str, wait: float) -> Iterator[None]:
    """Hold the named lock. Raise TimeoutError after `wait` seconds.

    On PostgreSQL it also keeps out the workers of other homes.
    """
    if location.url():
        from memory.store.postgresql import advisory_locks  # Loads psycopg.

        lock = advisory_locks.holding(name, wait)
    else:
        lock = locks.file_lock(prepared(name), wait)
    with lock:
        yield


def hold_while_alive(name: str) -> Callable[[], None]:
    """Hold the named lock while this process or any child lives.

    Return a function to call regularly, which takes the lock again after PostgreSQL restarts.
    """
    if not location.url():
        take(name)
        return lambda: None
    from memory.store.postgresql import advisory_locks  # Loads psycopg.

    renew = advisory_locks.SharedLock(name).renew
    renew()
    return renew


def is_held(name: str) -> bool:
    """Return whether any process holds the named lock."""
    if location.url() and name != WORKER:
        from memory.store.postgresql import advisory_locks  # Loads psycopg.

        return advisory_locks.is_held(name)
    return locks.is_held(path(name))


def request_wake() -> None:
    """Create the wake file, which asks the worker to look for due work."""
    prepared(WAKE).touch(0o600)


def take_wake() -> bool:
    """Remove the wake file, and return whether it was there.

    Call it before looking for work, never after, or a request could be missed.
    """
    with suppress(FileNotFoundError):
        path(WAKE).unlink()
        return True
    return False
