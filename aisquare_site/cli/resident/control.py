"""Starts, finds and stops residents."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aisquare_site.cli.resident import client
from memory.core import pidfiles, storevars, text
from memory.core.system import locks

STATUS_REQUEST = {"name": "status"}
PASSED_ON = (
    *("PATH", "HOME", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "AISQUARE_RESIDENT_IDLE_S"),
    *("SYSTEMROOT", "USERPROFILE"),
)
# In a resident, what gives its own report, by its lock file. Its threads may all be taken.
reporters: dict[Path, Callable[[], dict[str, Any]]] = {}


@dataclass(frozen=True)
class Resident:
    """A running resident, with its status `report` if it answered."""

    lock: Path
    # None if it runs in another process namespace, where its id means something else.
    pid: int | None
    report: dict[str, Any] | None

    @property
    def is_ours(self) -> bool:
        return str(self.lock) == client.stem() + ".lock"

    def as_json(self) -> dict[str, Any]:
        state = {"pid": self.pid, "answering": self.report is not None}
        return (self.report or {}) | state | {"this_installation": self.is_ours}


def start() -> None:
    """Start a resident in the background, with none of the caller's secrets, streams or folder."""
    home = Path(client.home())
    with suppress(OSError):
        if not (storevars.among(os.environ) or (home / "aisquare.sqlite3").exists()):
            return
        (home / "run").mkdir(mode=0o700, exist_ok=True)
        lock = os.open(client.stem() + ".lock", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            if locks.try_lock(lock):
                _spawn(home, lock)
        finally:
            os.close(lock)


def running() -> list[Resident]:
    """Return the residents of every installation that uses this home."""
    held = filter(locks.is_held, sorted(Path(client.home(), "run").glob("*.lock")))
    return [Resident(lock, pidfiles.pid_in(lock), _ask_status(lock)) for lock in held]


def describe(residents: list[Resident]) -> str:
    if not residents:
        return "not running; it starts by itself" if client.is_wanted() else "turned off"
    return "; ".join(
        f"process {resident.pid or 'in another namespace'}, "
        + (
            f"up {text.span(report['uptime_s'])}, {text.count(report['calls'], 'call')}"
            if (report := resident.report)
            else "not answering"
        )
        + ("" if resident.is_ours else ", of another installation")
        for resident in residents
    )


def stop(resident: Resident) -> bool:
    """Stop a resident and return whether it exited.

    It gets a signal, or, if it is in another process namespace, its lock file is removed.
    """
    return pidfiles.stop(resident.lock, resident.pid)


def _spawn(home: Path, lock: int) -> None:
    """Start the process. It inherits the lock, so only one of many callers starts a resident."""
    env = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    env |= storevars.among(os.environ)
    root = Path(__file__).parents[3]
    env["AISQUARE_HOME"] = str(home)
    # Otherwise glibc keeps, for each thread, the most memory that any of its calls needed.
    env["MALLOC_ARENA_MAX"] = "1"
    if str(root) not in sys.path[1:]:
        env["PYTHONPATH"] = str(root)
    os.ftruncate(lock, 0)
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", "aisquare_site.cli.resident", str(lock)],
        cwd=home / "run",
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[lock],
        start_new_session=True,
    )
    os.write(lock, pidfiles.signature(child.pid).encode())
    # It outlives us on purpose; this stops Popen from warning of that.
    child.returncode = 0


def _ask_status(lock: Path) -> dict[str, Any] | None:
    if lock in reporters:
        return reporters[lock]()
    # One that has just been started needs a moment before it listens.
    deadline = time.monotonic() + 2
    while hasattr(socket, "AF_UNIX") and time.monotonic() < deadline:
        with suppress(OSError, EOFError, ValueError), socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(1)
            client.connect(connection, str(lock.with_suffix(".sock")))
            client.send(connection, STATUS_REQUEST)
            return dict(client.receive(connection))
        time.sleep(0.05)
    return None
