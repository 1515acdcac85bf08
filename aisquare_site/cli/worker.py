"""The entry point of the background worker's process, which `aisquare_site.spawn` starts."""

import os
import signal
import sys
import threading
from contextlib import suppress

from aisquare_site.cli import lazyimports, startup
from memory.core import pidfiles

ON_DEMAND, BESIDE = "on-demand", "beside"


def main(mode: str, lock: str = "") -> None:
    """Run a worker until it is idle (on demand), or until its parent closes our stdin."""
    os.umask(0o077)
    # Raise KeyboardInterrupt on SIGTERM, so that a job's subprocess is ended and the job is queued
    # again.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    lazyimports.begin()
    startup.load_django(everything=True)

    # These import models, so they have to wait for Django.
    from memory.background import runfiles
    from memory.background.worker import Worker

    if mode == ON_DEMAND:
        if lock:
            os.set_inheritable(int(lock), False)
        Worker().on_demand(int(lock) if lock else runfiles.take(runfiles.WORKER))
    else:
        threading.Thread(target=_stop_when_input_ends, daemon=True).start()
        Worker().stay()


def _stop_when_input_ends() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    kind = pidfiles.ATTACHED_WORKER if sys.argv[1] == BESIDE else pidfiles.WORKER
    with suppress(KeyboardInterrupt), pidfiles.announced(kind):
        main(*sys.argv[1:])
