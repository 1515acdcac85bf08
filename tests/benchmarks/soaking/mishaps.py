"""What goes wrong, one thing at a time, every few seconds."""

import os
import shutil
import sqlite3
import time
from contextlib import closing, suppress

from tests.benchmarks.soaking.team import kill

BETWEEN_S = (1, 6)
LASTING_S = (2, 10)


class Mishaps:
    def __init__(self, team, ledger, random, spared_from, over):
        self.team, self.ledger, self.random = team, ledger, random
        self.spared_from, self.over = spared_from, over

    def run(self):
        always = [self.killed_command, self.killed_command, self.full_disk, self.locked_store]
        early = [self.killed_resident, self.killed_worker, self.killed_server]
        while not self.over.is_set():
            # Each kind has its turn, so that a short run meets them all.
            for mishap in self.random.sample(always + early, len(always + early)):
                home = self.random.choice(self.team.homes)
                if mishap in early and time.monotonic() > self.spared_from:
                    continue
                if not self.over.wait(self.random.uniform(*BETWEEN_S)) and mishap(home):
                    self.ledger.count("Mishaps", mishap.__name__.replace("_", " "))

    def killed_command(self, _):
        delay = self.random.uniform(0, 0.1)
        while not self.over.wait(0.01):
            for process in [one for home in self.team.homes for one in list(home.in_flight)]:
                time.sleep(delay := delay / 2)
                if process.poll() is None:
                    process.kill()
                    return True
        return False

    def killed_resident(self, home):
        return self._kill("resident", home)

    def killed_worker(self, home):
        return self._kill("worker", home)

    def _kill(self, kind, home):
        running = [process for process in self.team.processes() if process.kind == kind]
        for process in sorted(running, key=lambda process: process.home != home.name)[:1]:
            kill(process.pid)
        return bool(running)

    def killed_server(self, _):
        with self.team.process as process:
            process.kill()
        self._last()
        self.team.start_server()
        return True

    def full_disk(self, home):
        filler = home.data / "filler"
        home.fillings += 1
        with filler.open("wb", buffering=0) as file:
            until = time.monotonic() + self.random.uniform(*LASTING_S)
            # Again and again, since the product frees some space as it goes.
            while time.monotonic() < until and not self.over.wait(0.1):
                with suppress(OSError):
                    free = shutil.disk_usage(home.data).free
                    os.posix_fallocate(file.fileno(), filler.stat().st_size, free)
        filler.unlink()
        home.fillings += 1
        return True

    def locked_store(self, home):
        with closing(sqlite3.connect(home.database, timeout=60, isolation_level=None)) as store:
            store.execute("BEGIN IMMEDIATE")
            self._last()
        return True

    def _last(self):
        self.over.wait(self.random.uniform(*LASTING_S))
