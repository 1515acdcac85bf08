"""Identifies processes and their ancestors, without trusting an id that may have been reused.

Hooks call this, so it reads /proc where there is one: importing psutil would add 10 ms of CPU time
to a hook without a resident. Sessions store their stamps, so the form of a stamp must not change.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

_GONE_STATES = ("Z", "X")
MOST_ANCESTORS = 32


class ProcessInfo(NamedTuple):
    """A running process: its id, its parent's id and its command line."""

    pid: int
    parent: int
    words: list[str]


@cache
def namespace() -> str:
    """Return the PID namespace, or "-" without /proc. An id has meaning only within one."""
    try:
        return os.readlink("/proc/self/ns/pid")
    except OSError:
        return "-"


def detached() -> dict[str, Any]:
    """Return options for a `Popen` whose child outlives the caller's terminal and its Ctrl-C."""
    if hasattr(os, "setsid"):
        return {"start_new_session": True}
    import subprocess

    names = ("CREATE_NEW_PROCESS_GROUP", "CREATE_NO_WINDOW")
    return {"creationflags": sum(getattr(subprocess, name, 0) for name in names)}


def can_hand_over_locks() -> bool:
    """Return whether a child can inherit a descriptor, and the lock on it."""
    return hasattr(os, "fork")


def stamp(pid: int) -> str:
    """Return a text that identifies a live process, or "" if it cannot be seen from here."""
    started = _start_time(pid)
    return "" if started is None else f"{_world()} {started}"


def is_alive(pid: int, stamped: str) -> bool | None:
    """Return whether the stamped process lives, or None for another machine or namespace."""
    world, _, started = stamped.rpartition(" ")
    return _start_time(pid) == started if world == _world() else None


def lineage(pid: int) -> Iterator[ProcessInfo]:
    """Yield the process, its parent and so on, as far as they can be seen."""
    for _ in range(MOST_ANCESTORS):
        if pid <= 1 or not (process := _look_at(pid)):
            return
        yield process
        pid = process.parent


def _look_at(pid: int) -> ProcessInfo | None:
    if not _world():
        return None
    if namespace() == "-":
        import psutil

        with suppress(psutil.Error):
            # macOS shows only the name of another user's process.
            seen = psutil.Process(pid).as_dict(["ppid", "cmdline", "name"])
            return ProcessInfo(pid, seen["ppid"] or 0, seen["cmdline"] or [seen["name"] or ""])
        return None
    with suppress(OSError, ValueError):
        words = os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")
        return ProcessInfo(pid, int(_stat(pid)[1]), list(filter(None, words)))
    return None


def _stat(pid: int) -> list[str]:
    """Return the fields after the name, which may itself hold spaces and brackets."""
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()


@cache
def _world() -> str:
    """Name this machine and namespace, or return "" where other processes cannot be seen."""
    return f"{os.uname().nodename[:64]} {namespace()}" if hasattr(os, "uname") else ""


def _start_time(pid: int) -> str | None:
    # On Windows, os.kill with any signal ends the process.
    if not _world() or pid <= 0:
        return None
    try:
        if namespace() == "-":
            os.kill(pid, 0)
            return "unknown"
        fields = _stat(pid)
    except OSError:
        return None
    return None if fields[0] in _GONE_STATES else fields[19]
