"""Ends what a team's programs started, also what has left their terminal, such as a dev server.

Each program gets a variable with its random id, which its descendants inherit.
"""

import os
import time
from collections.abc import Collection
from contextlib import suppress

import psutil

from bus.fleet.guards import AGENT_VARIABLE, JOB_VARIABLE

GRACE_S = 5


def setup_mark(agent_id: str) -> str:
    return f"{agent_id}/setup"


def end(marks: Collection[str]) -> None:
    """End every other process that carries one of the marks, by force if it lingers."""

    def marked() -> list[psutil.Process]:
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                env = process.environ()
                if env.get(AGENT_VARIABLE) in marks or env.get(JOB_VARIABLE) in marks:
                    found.append(process)
        return [process for process in found if process.pid != os.getpid()]

    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for process in marked():
            with suppress(psutil.Error):
                stop(process)
        # Not `wait_procs`: a client runs its last hook as it ends, and a zombie has no marks.
        deadline = time.monotonic() + GRACE_S
        while marked() and time.monotonic() < deadline:
            time.sleep(0.1)
