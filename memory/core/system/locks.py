"""Provides file locks between processes, which the system frees when their holder dies.

This does without filelock because hooks take locks, such as the one that they hand to a new worker.
Importing it would add 15 ms of CPU time to such a hook without a resident. On Windows it also locks
the first byte, so nobody could read a `held_file`.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

# Windows keeps readers out of a locked range, so ours lies beyond any content.
LOCKED_BYTE = 1 << 30


def try_lock(descriptor: int) -> bool:
    """Lock an open file without waiting, and return whether that worked."""
    try:
        _system_lock()(descriptor)
    except (BlockingIOError, PermissionError):
        return False
    return True


def is_held(path: Path) -> bool:
    """Return whether some process holds the lock on this file, or may, if we cannot look."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return os.path.exists(path)
    try:
        return not try_lock(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def file_lock(path: Path, wait: float) -> Iterator[None]:
    """Hold the lock, or raise TimeoutError after `wait` seconds."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + wait
        while not try_lock(descriptor):
            if time.monotonic() >= deadline:
                raise TimeoutError(f"another process holds {path}")
            time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def held_file(path: Path, content: str) -> Iterator[None]:
    """Write and lock a file that describes this process, and delete it after the block."""
    try:
        with file_lock(path, wait=5):
            path.write_text(content, "utf-8")
            yield
    finally:
        # Delete it after unlocking, because Windows cannot delete an open file.
        with suppress(OSError):
            path.unlink()


def is_abandoned(path: Path) -> bool:
    """Return whether a `held_file`'s holder is dead. An empty one may be about to be locked."""
    with suppress(OSError):
        return path.stat().st_size > 0 and not is_held(path)
    return False


@cache
def _system_lock() -> Callable[[int], object]:
    system: Any
    with suppress(ImportError):
        system = import_module("fcntl")
        return lambda descriptor: system.flock(descriptor, system.LOCK_EX | system.LOCK_NB)
    with suppress(ImportError):
        system = import_module("msvcrt")
        return lambda descriptor: _lock_one_byte(system, descriptor)
    # The store has locks of its own, so without ours work is at worst done twice.
    return lambda descriptor: None


def _lock_one_byte(msvcrt: Any, descriptor: int) -> None:
    os.lseek(descriptor, LOCKED_BYTE, os.SEEK_SET)
    try:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    except OSError as problem:
        # Wine gives no reason for refusing.
        if problem.errno:
            raise
        raise BlockingIOError from None
    finally:
        os.lseek(descriptor, 0, os.SEEK_SET)
