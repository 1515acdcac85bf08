"""How soon long polls are answered after another process writes."""

import os
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from aisquare_site.cli import startup
from tests.aisquare_site.server.api.calling import over_http
from tests.serving import serving
from tests.world import World

# Waiting requests, rounds, and whether their queries differ.
CASES = ((1, 30, False), (50, 3, False), (200, 1, False), (50, 1, True))


def delays(api, write, waiters, distinct):
    head = api.get("events")["latest_seq"]

    def poll(number):
        assert api.get("events", since_seq=head, wait=120, limit=100 + number * distinct)["items"]
        return time.monotonic()

    with ThreadPoolExecutor(waiters) as pool:
        answers = [pool.submit(poll, number) for number in range(waiters)]
        # Time for all to arrive, and a random phase against the watcher's tick.
        time.sleep(0.2 + waiters * 0.05 + random.random() * 0.05)
        write()
        written = time.monotonic()
        return [(answer.result() - written) * 1000 for answer in answers]


def measure(server):
    startup.load_django(everything=True)
    from bus import context, team

    api, ctx = over_http(server), context.for_command()
    for waiters, rounds, distinct in CASES:
        taken = []
        for _ in range(rounds):
            taken += delays(api, lambda: team.send_note(ctx, "Wake up"), waiters, distinct)
        what = f"{waiters} waiting, {'different queries' if distinct else 'one query'}"
        print(f"{what}: median {statistics.median(taken):.0f} ms, slowest {max(taken):.0f} ms")


def main():
    with tempfile.TemporaryDirectory(prefix="aisquare-polls-") as home:
        world = World(home)
        world.env["AISQUARE_RESIDENT"] = "0"
        with serving(world) as server:
            scratch = world.env | {"AISQUARE_PROJECT": world.repo.name}
            with mock.patch.dict(os.environ, scratch, clear=True):
                measure(server)
