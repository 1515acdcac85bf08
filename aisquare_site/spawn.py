"""Starting a worker process, with none of the caller's streams, folder or other secrets."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings

from memory.background import environment, runfiles
from memory.core.system import processes

ON_DEMAND, BESIDE = "on-demand", "beside"
STOP_WAIT_S = 3


def on_demand() -> None:
    """The child inherits the lock, so that of many callers only one starts a process.

    If none can be started the work stays due, and `doctor` shows it.
    """
    with suppress(OSError):
        runfiles.ring()
        if (lock := runfiles.take(runfiles.WORKER)) is None:
            return
        if processes.can_hand_over_locks():
            try:
                child = _spawn([ON_DEMAND, str(lock)], subprocess.DEVNULL, [lock])
            finally:
                os.close(lock)
        else:
            # The child takes it again. Of several that start at once, all but one leave.
            os.close(lock)
            child = _spawn([ON_DEMAND], subprocess.DEVNULL, [])
        # A resident or a server outlives many workers, and must leave no zombies.
        threading.Thread(target=child.wait, daemon=True).start()


@contextmanager
def beside() -> Iterator[None]:
    """A worker for the length of the block. It leaves when its input closes, also on a kill."""
    child = _spawn([BESIDE], subprocess.PIPE, [])
    try:
        yield
    finally:
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(STOP_WAIT_S)
        child.kill()
        child.communicate()


def _spawn(words: list[str], stdin: int, locks: list[int]) -> "subprocess.Popen[bytes]":
    env = environment.for_worker()
    if (root := str(Path(__file__).parents[1])) not in sys.path[1:]:
        env["PYTHONPATH"] = root
    log = os.open(runfiles.prepared(runfiles.LOG), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", settings.AISQUARE_WORKER_MODULE, *words],
            cwd=runfiles.path(runfiles.LOG).parent,
            env=env,
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=log,
            pass_fds=locks,
            **processes.detached(),
        )
    finally:
        os.close(log)
