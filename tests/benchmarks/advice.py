"""Warm `advise`, and what many learned rules cost a claim and a session's start."""

import json
import random
import statistics
import tempfile
import time
from pathlib import Path

from tests.benchmarks import stores
from tests.world import BIN, CODER

ENTRIES, EVENTS, RULES = 10_000, 2_000, 500
ROUNDS = 21
ADVISE_MS = 100
LEARN = """
import json
from pathlib import Path
from memory import projects
from memory.access.actors import Actor
from memory.playbook import evidence
place = projects.locate(Path.cwd())
for words in json.loads(Path("../rules.json").read_text()):
    for session in "ab":
        evidence.observe(Actor(), place, words, session_id=session, when=None)
"""


def median_ms(call):
    times = []
    for turn in range(ROUNDS):
        began = time.perf_counter()
        call(turn)
        times.append(time.perf_counter() - began)
    return statistics.median(times) * 1_000


def main():
    with tempfile.TemporaryDirectory() as folder:
        world = stores.filled(Path(folder, "home"), BIN / "aisquare", ENTRIES, EVENTS)
        try:
            rules = [stores.sentence(random.Random(number), 12) for number in range(RULES)]
            (world.home / "rules.json").write_text(json.dumps(rules))
            world.run("manage", "shell", "-c", LEARN)
            world.start_resident()
            world.start(CODER, "coder")
            words = stores.WORDS
            assert world.json("advise", *words[:6])["rules"]
            calls = {
                "advise": lambda n: world.run("advise", *words[n : n + 6]),
                "claim": lambda n: world.run("task", "next", "--claim", "--as", CODER),
                "session start": lambda n: world.start(f"session-{n}"),
                "a bare warm call": lambda n: world.run("quickstart"),
            }
            medians = {name: median_ms(call) for name, call in calls.items()}
        finally:
            world.stop_residents()
    print(f"{ENTRIES:,} entries and {RULES} learned rules; medians of {ROUNDS} whole commands")
    for name, milliseconds in medians.items():
        print(f"  {name:<18}{milliseconds:6.1f} ms")
    return medians["advise"] <= ADVISE_MS
