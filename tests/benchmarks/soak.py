"""`make soak`: a team at work while its processes are killed, its disks fill and its stores lock.

It runs in a mount namespace of its own, in which each home is a small tmpfs. So it needs Linux and
`unshare`, and every process in that namespace is one that it started. Exits 1 on any fault.
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.benchmarks.soaking import verdict
from tests.benchmarks.soaking.ledger import Ledger
from tests.benchmarks.soaking.mishaps import Mishaps
from tests.benchmarks.soaking.sessions import Session
from tests.benchmarks.soaking.team import Team
from tests.benchmarks.soaking.watching import Gauge, Stream

SESSIONS = 16
# A kill would hide a leak, so after this share of the time only commands are killed.
KILLING_SHARE = 0.6
OUTER_NAMESPACE = "AISQUARE_SOAK_OUTSIDE"
UNSHARE = ["unshare", "--map-root-user", "--mount"]


def main():
    parser = argparse.ArgumentParser(prog="make soak ARGS=", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=1, help="For the work and the mishaps.")
    parser.add_argument("--pause", type=float, default=4, help="A session's seconds between calls.")
    args = parser.parse_args()
    namespace = os.readlink("/proc/self/ns/mnt")
    if os.environ.get(OUTER_NAMESPACE, namespace) == namespace:
        if not shutil.which("unshare") or subprocess.call([*UNSHARE, "true"]):
            sys.exit(f"The soak needs `{' '.join(UNSHARE)}`, which does not work here.")
        command = [*UNSHARE, sys.executable, "-u", "-m", __spec__.name, *sys.argv[1:]]
        os.execvpe("unshare", command, os.environ | {OUTER_NAMESPACE: namespace})
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="soak-") as folder, Team(Path(folder)) as team:
        return int(not soak(team, args.minutes * 60, args.seed, args.pause))


def soak(team, seconds, seed, pause):
    ledger, over, read = Ledger(), threading.Event(), threading.Event()
    sessions = [
        Session(number, team.homes[number % len(team.homes)], ledger, seed, pause, over)
        for number in range(SESSIONS)
    ]
    spared_from = time.monotonic() + seconds * KILLING_SHARE
    mishaps = Mishaps(team, ledger, random.Random(seed), spared_from, over)
    gauge, stream = Gauge(team, over), Stream(team, read)
    print(f"{SESSIONS} sessions in {len(team.homes)} homes for {seconds:g} s, seed {seed}")
    with ThreadPoolExecutor(SESSIONS + 3) as pool:
        try:
            reading = pool.submit(stream.run)
            working = [pool.submit(part.run) for part in (*sessions, mishaps, gauge)]
            until = time.monotonic() + seconds
            while (left := until - time.monotonic()) > 0 and not any(w.done() for w in working):
                time.sleep(min(left, 60))
                print(f"{ledger.progress()}; {max(left - 60, 0):.0f} s to go")
            over.set()
            for one in working:
                one.result()
            verdict.settle(team, sessions, ledger, stream)
        finally:
            over.set()
            read.set()
        reading.result()
    return verdict.give(team, ledger, stream, gauge, spared_from)


if __name__ == "__main__":
    sys.exit(main())
