"""Identifies processes and their ancestors, without trusting an id that may have been reused.

Hooks call this, so it reads /proc where there is one: importing psutil would add 10 ms of CPU time
to a hook without a resident.

A stamp is `BOOT/HOST NAMESPACE START`. Sessions store theirs, and older ones have no `BOOT/`.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

_GONE_STATES = ("Z", "X")
# The start of a process that exists, but that the system will not describe.
_UNKNOWN = "unknown"
MAX_ANCESTORS = 32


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


def parent_pid() -> int:
    """Return the id of the process that ran this command. It changes when that process ends."""
    if sys.platform != "win32":
        return os.getppid()
    import psutil

    # Windows goes on naming a parent that has ended.
    return pid if psutil.pid_exists(pid := _past_launchers()) else 0


@cache
def _past_launchers() -> int:
    """Return the nearest ancestor that was not given our arguments, or else the furthest.

    On Windows `aisquare.exe` starts a virtual environment's `python.exe`, which starts Python.
    """
    given, pid = sys.argv[1:], os.getpid()
    for process in lineage(pid):
        pid = process.pid
        if process.words[-len(given) :] != given:
            break
    return pid


def stamp(pid: int) -> str:
    """Return a text that identifies a live process, or "" if it cannot be seen from here."""
    started = _start_time(pid)
    return "" if started is None else f"{_boot()}/{_host()} {namespace()} {started}"


def is_alive(pid: int, stamped: str) -> bool | None:
    """Return whether the stamped process lives, or None for another machine or namespace.

    It is dead only if the system has no such process, or has given its id to another. A refusal to
    answer, as from a sandbox, counts as life.
    """
    world, _, started = stamped.rpartition(" ")
    machine, _, its_namespace = world.rpartition(" ")
    boot, _, host = machine.rpartition("/")
    # A Mac takes a new name from each network that it joins, and a restart keeps only the name.
    is_here = host == _host() or (boot and boot == _boot())
    if not is_here or its_namespace != namespace():
        return None
    now = _start_time(pid)
    return now is not None and (now == started or _UNKNOWN in (now, started))


def lineage(pid: int) -> Iterator[ProcessInfo]:
    """Yield the process, its parent and so on, as far as they can be seen."""
    for _ in range(MAX_ANCESTORS):
        if pid <= 1 or not (process := _look_at(pid)):
            return
        yield process
        pid = process.parent


def _look_at(pid: int) -> ProcessInfo | None:
    if namespace() == "-":
        import psutil

        with suppress(psutil.Error, OSError):
            seen = (process := psutil.Process(pid)).as_dict(["ppid", "cmdline"])
            # macOS shows only the name of another user's process.
            words = seen["cmdline"] or [process.as_dict(["name"])["name"] or ""]
            return ProcessInfo(pid, seen["ppid"] or 0, words)
        return None
    with suppress(OSError, ValueError):
        words = os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")
        return ProcessInfo(pid, int(_stat(pid)[1]), list(filter(None, words)))
    return None


def _stat(pid: int) -> list[str]:
    """Return the fields after the name, which may itself hold spaces and brackets."""
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()


@cache
def _host() -> str:
    if hasattr(os, "uname"):
        return os.uname().nodename[:64]
    import socket

    return socket.gethostname()[:64]


@cache
def _boot() -> str:
    """Return a text that only this machine has until it restarts, or "" if there is none."""
    if namespace() == "-":
        first = _start_time(1)
        return first if first and first != _UNKNOWN else ""
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text("ascii")[:13]
    return ""


def _start_time(pid: int) -> str | None:
    """Return what tells this process from others with its id, or None if there is none."""
    if pid <= 0:
        return None
    if namespace() == "-":
        return _start_time_without_proc(pid)
    with suppress(OSError, IndexError):
        fields = _stat(pid)
        return None if fields[0] in _GONE_STATES else fields[19]
    try:
        # /proc can be mounted so that it hides processes.
        os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return None
    except OSError:
        pass
    return _UNKNOWN


def _start_time_without_proc(pid: int) -> str | None:
    import psutil

    try:
        process = psutil.Process(pid)
        process.create_time()
        # The hash is of the id and the start as the system recorded it. `create_time` itself
        # shifts when the clock is set, so two callers could disagree about it.
        return None if process.status() == psutil.STATUS_ZOMBIE else f"{hash(process):x}"
    except (psutil.ZombieProcess, OverflowError):
        return None
    except (psutil.Error, OSError):
        return _UNKNOWN if psutil.pid_exists(pid) else None
