"""Two onlookers: a board's stream, and a gauge of the processes."""

import http.client
import os
import time
from contextlib import closing, suppress

from tests.bus.web.boards import log_in

SAMPLE_EVERY_S = 2


class Stream:
    """It comes back with its Last-Event-ID, as a browser does."""

    def __init__(self, team, over):
        self.team, self.over = team, over
        self.cookie = log_in(team.server)
        self.start = team.host.rows("SELECT coalesce(max(seq), 0) FROM bus_event")[0][0]
        self.seen, self.connections = [], 0

    @property
    def last(self):
        return self.seen[-1] if self.seen else self.start

    def run(self):
        while not self.over.wait(0.4):
            with suppress(OSError, http.client.HTTPException):
                self._follow()

    def _follow(self):
        with closing(http.client.HTTPConnection("127.0.0.1", self.team.port, timeout=30)) as link:
            headers = {"Cookie": self.cookie, "Last-Event-ID": str(self.last)}
            link.request("GET", "/board/stream", headers=headers)
            response, fields = link.getresponse(), {}
            self.connections += 1
            while (line := response.readline()) and not self.over.is_set():
                name, _, fields[name] = line.decode().rstrip("\n").partition(": ")
                if not name and fields.pop("event", "") == "feed":
                    self.seen.append(int(fields["id"]))


class Gauge:
    def __init__(self, team, over):
        self.team, self.over, self.samples = team, over, []

    def run(self):
        before = _busy_seconds()
        started = time.monotonic()
        while not self.over.wait(SAMPLE_EVERY_S):
            self.samples.append((time.monotonic(), self.team.processes()))
        self.cores = (_busy_seconds() - before) / (time.monotonic() - started)


def _busy_seconds():
    """Of the whole machine, since a killed resident's time is counted nowhere else."""
    with open("/proc/stat") as file:
        user, nice, system = map(int, file.readline().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")
