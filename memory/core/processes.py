"""Telling whether a process still lives, without trusting an id that may have been reused."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

_GONE_STATES = ("Z", "X")
MOST_ANCESTORS = 32


class Process(NamedTuple):
    pid: int
    parent: int
    words: list[str]


@cache
def namespace() -> str:
    """Process ids mean the same only to processes for which this is equal."""
    try:
        return os.readlink("/proc/self/ns/pid")
    except OSError:
        return "-"


def detached() -> dict[str, Any]:
    """Options for a `Popen` whose child outlives the caller's terminal and its Ctrl-C."""
    if hasattr(os, "setsid"):
        return {"start_new_session": True}
    import subprocess

    names = ("CREATE_NEW_PROCESS_GROUP", "CREATE_NO_WINDOW")
    return {"creationflags": sum(getattr(subprocess, name, 0) for name in names)}


def can_hand_over_locks() -> bool:
    """Whether a child can inherit a descriptor, and the lock on it."""
    return hasattr(os, "fork")


def stamp(pid: int) -> str:
    """What identifies a live process to a later look; empty if it is not to be seen from here."""
    started = _start_time(pid)
    return "" if started is None else f"{_world()} {started}"


def is_alive(pid: int, stamped: str) -> bool | None:
    """None if the stamp was taken on another machine or in another namespace."""
    world, _, started = stamped.rpartition(" ")
    return _start_time(pid) == started if world == _world() else None


def lineage(pid: int) -> Iterator[Process]:
    """That process, its parent and so on, as far as they are to be seen."""
    for _ in range(MOST_ANCESTORS):
        if pid <= 1 or not (process := _look_at(pid)):
            return
        yield process
        pid = process.parent


def _look_at(pid: int) -> Process | None:
    if not _world():
        return None
    with suppress(OSError, ValueError):
        if namespace() != "-":
            words = os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")
            return Process(pid, int(_stat(pid)[1]), list(filter(None, words)))
        import subprocess

        command = ["/bin/ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", str(pid)]
        parent, *words = os.fsdecode(subprocess.run(command, capture_output=True).stdout).split()
        return Process(pid, int(parent), words)
    return None


def _stat(pid: int) -> list[str]:
    """The fields after the name, which may itself hold spaces and brackets."""
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()


@cache
def _world() -> str:
    """Empty where other processes are not to be seen."""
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
