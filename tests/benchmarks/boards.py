"""The web board on a large store: how soon it opens, and whether a crowd loses any event."""

import asyncio
import os
import re
import sqlite3
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import datetime
from itertools import cycle
from pathlib import Path

import pytest

from tests import browser
from tests.benchmarks import stores
from tests.bus.web.boards import log_in
from tests.serving import serving
from tests.world import BIN

ENTRIES, EVENTS, OPEN_TASKS = 10, 100_000, 400
TASKS = EVENTS // stores.EVENTS_PER_TASK
OPENINGS, OPENING_TARGET_MS = 21, 200
STREAMS, WRITERS, ROUNDS = 50, 16, 10
DELIVERY_TARGET_MS = 1_000
# Every fifth stream hangs up this often, and comes back with its Last-Event-ID.
RECONNECT_AFTER = 37
EVENTS_PER_ROUND = 4
PATIENCE_S = 30
FEED_MESSAGE = re.compile(rb"event: feed\nid: (\d+)\n")
SESSIONS = [f"{number:08}-0000-4000-8000-000000000000" for number in range(WRITERS)]


def filled(home):
    """The hooks' store, with its tasks spread so that every column overflows, and a crowd."""
    world = stores.filled(home, BIN / "aisquare", ENTRIES, EVENTS)
    with closing(sqlite3.connect(world.database)) as store, store:
        store.execute("UPDATE bus_task SET status = 'done', closed_at = created_at")
        store.executemany(
            "UPDATE bus_task SET status = ?, closed_at = NULL WHERE id = ?",
            zip(cycle(("todo", "doing", "review", "blocked")), range(TASKS - OPEN_TASKS, TASKS)),
        )
        store.execute("UPDATE bus_event SET task_id = seq % ? + 1", [TASKS])
    for session in SESSIONS:
        world.start(session, "coder")
    return world


def opening(server, cookie):
    times = []
    for _ in range(OPENINGS):
        started = time.perf_counter()
        reply = server.request("GET", "/", headers={"Cookie": cookie})
        times.append((time.perf_counter() - started) * 1000)
        assert f'id="event-{EVENTS}"' in reply.text, reply.status
    median = statistics.median(times)
    print(
        f"The whole page over HTTP, {len(reply.text) // 1000} kB: median {median:.0f} ms "
        f"(target {OPENING_TARGET_MS}), first {times[0]:.0f} ms, slowest {max(times):.0f} ms"
    )
    return median < OPENING_TARGET_MS


def opening_in_chromium(server):
    ready = "performance.getEntriesByType('navigation')[0].domContentLoadedEventEnd"
    times = []
    with (
        suppress(pytest.skip.Exception),
        browser.chromium() as chromium,
        browser.logged_in(chromium, server) as page,
    ):
        for _ in range(OPENINGS):
            page.goto("about:blank")
            page.goto(server.url)
            times.append(page.evaluate(ready))
    said = f"median {statistics.median(times):.0f} ms" if times else "there is no chromium on PATH"
    print(f"In Chromium, until its scripts have run: {said}")


def write(world, session):
    for number in range(ROUNDS):
        task = world.add_task(f"Task {number} of {session}", "--again", "--as", session)
        world.run("task", "claim", task, "--as", session)
        world.run("note", "Half way", "--task", task, "--as", session)
        world.run("task", "done", task, "--as", session)


class Reader:
    """It parses no more than it must, so that the delay measured is the server's."""

    def __init__(self, server, cookie, *, reconnects):
        self.server, self.cookie, self.reconnects = server, cookie, reconnects
        self.connected = asyncio.Event()
        self.arrivals = []

    async def follow(self, seq, last_seq):
        while seq < last_seq:
            incoming, outgoing = await asyncio.open_connection(
                "127.0.0.1", self.server.port, limit=1 << 24
            )
            with closing(outgoing):
                # HTTP/1.0 has no chunks to take apart.
                outgoing.write(
                    f"GET /board/stream HTTP/1.0\r\nHost: 127.0.0.1\r\nCookie: {self.cookie}\r\n"
                    f"Last-Event-ID: {seq}\r\n\r\n".encode()
                )
                head = await incoming.readuntil(b"\r\n\r\n")
                assert b"text/event-stream" in head and b"chunked" not in head, head
                seq = await self._read(incoming, last_seq)

    async def _read(self, incoming, last_seq):
        while True:
            message = await incoming.readuntil(b"\n\n")
            self.connected.set()
            if found := FEED_MESSAGE.match(message):
                self.arrivals.append((seq := int(found[1]), time.time()))
                if seq == last_seq or (self.reconnects and seq % RECONNECT_AFTER == 0):
                    return seq


async def crowd(server, cookie, writers):
    with closing(sqlite3.connect(server.world.database)) as store:
        [(start,)] = store.execute("SELECT last_seq FROM bus_bus")
    expected = [start + 1 + n for n in range(len(writers) * ROUNDS * EVENTS_PER_ROUND)]
    readers = [Reader(server, cookie, reconnects=n % 5 == 0) for n in range(STREAMS)]
    following = [asyncio.create_task(reader.follow(start, expected[-1])) for reader in readers]
    for reader in readers:
        await asyncio.wait_for(reader.connected.wait(), PATIENCE_S)
    loop, started = asyncio.get_running_loop(), time.monotonic()
    with ThreadPoolExecutor(len(writers)) as pool:
        await asyncio.gather(*(loop.run_in_executor(pool, write, server.world, w) for w in writers))
    seconds = time.monotonic() - started
    await asyncio.wait(following, timeout=PATIENCE_S)
    whole = sum([seq for seq, _ in reader.arrivals] == expected for reader in readers)
    print(
        f"{len(writers)} writing, {len(expected)} events in {seconds:.1f} s: "
        f"{whole} of {STREAMS} streams got each once and in order"
    )
    medians = []
    for who, reconnects in (("streams that stay", False), ("streams that keep hanging up", True)):
        arrivals = [each for r in readers if r.reconnects == reconnects for each in r.arrivals]
        medians.append(report_delays(server.world, who, arrivals))
    return whole == STREAMS and max(medians) < DELIVERY_TARGET_MS


def report_delays(world, who, arrivals):
    with closing(sqlite3.connect(world.database)) as store:
        rows = store.execute("SELECT seq, created_at FROM bus_event WHERE seq > ?", [EVENTS])
        written = {seq: datetime.fromisoformat(f"{at}Z").timestamp() for seq, at in rows}
    delays = sorted((at - written[seq]) * 1000 for seq, at in arrivals) or [float("inf")]
    median = statistics.median(delays)
    print(
        f"  Write to delivery, {who}: median {median:.0f} ms (target {DELIVERY_TARGET_MS}), "
        f"99th percentile {delays[len(delays) * 99 // 100]:.0f} ms, slowest {delays[-1]:.0f} ms"
    )
    return median


def main() -> bool:
    print(f"Boards: {EVENTS:,} events, {TASKS:,} tasks, {os.cpu_count()} cores", flush=True)
    with tempfile.TemporaryDirectory(prefix="aisquare-bench-") as home:
        world = filled(Path(home).resolve() / "home")
        try:
            with serving(world) as server:
                cookie = log_in(server)
                opens_soon = opening(server, cookie)
                opening_in_chromium(server)
                whole = [asyncio.run(crowd(server, cookie, SESSIONS[:n])) for n in (1, WRITERS)]
                return opens_soon and all(whole)
        finally:
            world.stop_residents()
