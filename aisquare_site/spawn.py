"""Starts worker processes, without the caller's streams, folder or unrelated secrets."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from aisquare_site.cli import worker
from aisquare_site.transfer.models import Connector
from memory.background import environment, runfiles
from memory.core import caller, credentials, paths, storevars
from memory.core.system import processes

STOP_WAIT_S = 3


def on_demand() -> None:
    """Wake the home's worker, starting one if none is running.

    The child inherits the lock, so of many callers only one starts a process. If none can be
    started the work stays due, and `doctor` shows it.
    """
    with suppress(OSError):
        runfiles.request_wake()
        if (lock := runfiles.take(runfiles.WORKER)) is None:
            return
        if processes.can_hand_over_locks():
            try:
                child = _spawn([worker.ON_DEMAND, str(lock)], subprocess.DEVNULL, [lock])
            finally:
                os.close(lock)
        else:
            # The child takes it again. Of several that start at once, all but one leave.
            os.close(lock)
            child = _spawn([worker.ON_DEMAND], subprocess.DEVNULL, [])
        # A resident or a server outlives many workers, and must leave no zombies.
        threading.Thread(target=child.wait, daemon=True).start()


@contextmanager
def beside() -> Iterator[None]:
    """Run a worker during the block. It exits when its stdin closes, even if we are killed."""
    child = _spawn([worker.BESIDE], subprocess.PIPE, [])
    try:
        yield
    finally:
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(STOP_WAIT_S)
        child.kill()
        child.communicate()


def worker_environment() -> dict[str, str]:
    """Return the few variables of the caller's that a worker's jobs need."""
    who = caller.current()
    with_key = environment.hosted_embeddings_wanted() and who.switch("AISQUARE_BRAIN", default=True)
    names = {name for name in who.env if name.startswith("AISQUARE_BRAIN")}
    names.update(environment.FOR_GIT, environment.FOR_NETWORK if credentials.exist() else ())
    for_github = who.env.keys() & {
        *environment.GITHUB_TOKENS,
        *environment.ENTERPRISE_TOKENS,
        *environment.FOR_NETWORK,
    }
    # GitHub's tokens are passed on only once a connector follows GitHub.
    if for_github and Connector.objects.filter(kind="github").exists():
        names |= for_github
    return {
        **environment.basic(with_key=with_key),
        **{name: value for name, value in who.env.items() if name in names},
        **storevars.among(who.env),
        "AISQUARE_HOME": str(paths.home()),
    }


def _spawn(words: list[str], stdin: int, locks: list[int]) -> "subprocess.Popen[bytes]":
    env = worker_environment()
    if (root := str(Path(__file__).parents[1])) not in sys.path[1:]:
        env["PYTHONPATH"] = root
    log = os.open(runfiles.prepared(runfiles.LOG), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", worker.__name__, *words],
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
