"""The files through which workers and their callers know of each other."""

import os
from contextlib import suppress
from pathlib import Path

from memory.core import locks, paths

# Held by the one background worker, for as long as it lives.
WORKER = "worker.lock"
# Held by whoever is running jobs right now, in the background or not.
TURN = "turn.lock"
# Held by `qcluster` and all its children.
CLUSTER = "cluster.lock"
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


def is_held(name: str) -> bool:
    return locks.is_held(path(name))


def ring() -> None:
    prepared(WAKE).touch(0o600)


def answer() -> bool:
    """Whether somebody rang since the last answer. Ask before looking for work, never after."""
    with suppress(FileNotFoundError):
        path(WAKE).unlink()
        return True
    return False
