"""Finds and stops every process of ours that uses this home, whichever installation started it."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from aisquare_site import PACKAGES
from aisquare_site.cli.resident import client
from aisquare_site.ops.install.steps import StepReport
from aisquare_site.server import registry
from memory.core import pidfiles
from memory.core.system import locks
from memory.core.system.origin import ROOT

RESIDENT, SERVER = "resident", "server"
TITLES = {
    pidfiles.ATTACHED_WORKER: "worker",
    pidfiles.WAITER: "waiting hook",
    pidfiles.MCP_SERVER: "MCP server",
}


@dataclass(frozen=True)
class RunningProcess:
    kind: str
    file: Path
    pid: int | None
    server: registry.RunningServer | None = None

    def __str__(self) -> str:
        where = f" at {self.server.url}" if self.server else ""
        which = f"process {self.pid}" if self.pid else "in another namespace"
        return f"the {TITLES.get(self.kind, self.kind)}{where} ({which})"

    def is_stale(self, changed_at: float) -> bool:
        """Return whether it runs older code. Its file's time is when it started."""
        if self.kind == RESIDENT and str(self.file) != client.stem() + ".lock":
            return True
        with suppress(OSError):
            return self.file.stat().st_mtime < changed_at
        return False

    def stop(self) -> bool:
        return pidfiles.stop(self.file, self.pid, ask_first=self.kind in pidfiles.LEAVE_WHEN_ASKED)


def processes() -> list[RunningProcess]:
    found = [RunningProcess(SERVER, one.file, one.pid_here, one) for one in registry.running()]
    for file in filter(locks.is_held, [*pidfiles.files(), *resident_locks()]):
        kind = RESIDENT if file.suffix == ".lock" else pidfiles.kind_of(file)
        found.append(RunningProcess(kind, file, pidfiles.pid_in(file)))
    return found


def stop(some: list[RunningProcess], report: StepReport) -> None:
    """Stop the processes in parallel, since each may take seconds, and report on each."""
    with ThreadPoolExecutor(max(len(some), 1)) as pool:
        ended = pool.map(lambda process: report.dry_run or process.stop(), some)
        for process, has_ended in zip(some, ended, strict=True):
            if has_ended:
                report.did("process", "stop", str(process))
            else:
                report.failed("process", f"Could not stop {process}. End it by hand.")


def code_changed_at() -> float:
    """Return when our code last changed.

    It also reads ctime, because some installers preserve a file's old mtime.
    """
    files = (file.stat() for name in PACKAGES for file in (ROOT / name).rglob("*.py"))
    return max(max(file.st_mtime, file.st_ctime) for file in files)


def resident_locks() -> list[Path]:
    return sorted(pidfiles.folder().glob("3??-*-*.lock"))


def leftovers() -> Iterator[Path]:
    """Yield the files of killed processes and earlier installations, except our resident's lock."""
    for socket in pidfiles.folder().glob("3??-*-*.sock"):
        if not locks.is_held(socket.with_suffix(".lock")):
            yield socket
    others = (lock for lock in resident_locks() if str(lock) != client.stem() + ".lock")
    yield from (lock for lock in others if not locks.is_held(lock))
    yield from filter(locks.is_abandoned, pidfiles.files())


def clear_leftovers() -> int:
    found = list(leftovers())
    for file in found:
        with suppress(FileNotFoundError):
            os.unlink(file)
    return len(found)
