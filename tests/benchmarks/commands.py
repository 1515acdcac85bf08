"""Everyday commands as whole processes, in a pipe and on a terminal, with the resident running.

Each is timed in turn with a bare Python, and with aisquare-cli 0.2.0 if that has the command.
"""

import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.aisquare_site.cli import everyday
from tests.benchmarks import installs, stores
from tests.outside import CHECKOUT

ENTRIES, EVENTS, RULES, PAGES = 3_000, 10_000, 60, 100
ROUNDS = 11
TARGET_MS = 100
# More than after hooks alone, since it then holds every parser and Rich too.
TARGET_MB = 90
IN_PEER = (
    *("--version", "--help", "status", "task --help", "agents list", "agents status"),
    *("config list", "project info", "context list", "context search staging", "context preview"),
    *("log", "board", "team status", "team log", "task list", "task next"),
    *everyday.WRITES[:3],
)


def filled(home, program):
    """A store with past work, rules and pages, in a repository that holds this project's code."""
    world, dice = stores.filled(home, program, ENTRIES, EVENTS), random.Random(3)
    stores.add_past_work(world)
    for package in ("bus", "memory", "snapshots"):
        compiled = shutil.ignore_patterns("__pycache__")
        shutil.copytree(CHECKOUT / package, world.repo / package, ignore=compiled)
    for _ in range(RULES):
        world.run("rule", "add", f"Always {stores.sentence(dice, 9)}")
    for number in range(PAGES):
        body = f"{stores.sentence(dice, 200)} [[Topic {number // 2}]]"
        world.run("wiki", "new", f"Topic {number}", "--body", body)
    ids = everyday.furnish(world)
    world.run("project", "onboard")
    world.run("worker", "--drain")
    return world, ids


def timed(run, world, command, code=0):
    started = time.perf_counter()
    returned, said = run(world, command)
    assert returned == code and (said or "-c" in command), (command, said)
    return (time.perf_counter() - started) * 1000


def measure(world, ids, peer, line):
    times, code = defaultdict(list), 2 * (line in everyday.MISTAKES)
    bare = [world.program.with_name("python"), "-c", "pass"]
    for turn in range(0, 2 * ROUNDS, 2):
        one, other = (everyday.words(line, turn=turn + n, **ids) for n in (0, 1))
        times["bare"].append(timed(everyday.in_pipe, world, bare))
        times["pipe"].append(timed(everyday.in_pipe, world, [world.program, *one], code))
        times["tty"].append(timed(everyday.on_terminal, world, [world.program, *other], code))
        if line in IN_PEER:
            times["peer"].append(timed(everyday.in_pipe, peer, [peer.program, *one]))
    return {name: statistics.median(values) for name, values in times.items()}


def report(world, ids, peer):
    print(f"\nMedians of {ROUNDS}, with {ENTRIES:,} entries.\n")
    print("| Command | In a pipe, ms | On a terminal, ms | × Python | Faster than the peer |")
    print("|---|---|---|---|---|")
    met = True
    for line in (*everyday.READS, "snapshot find Output", *everyday.MISTAKES, *everyday.WRITES):
        ms = measure(world, ids, peer, line)
        met &= max(ms["pipe"], ms["tty"]) <= TARGET_MS
        faster = f"{ms['peer'] / ms['pipe']:.1f}" if "peer" in ms else ""
        figures = f"{ms['pipe']:.0f} | {ms['tty']:.0f} | {ms['pipe'] / ms['bare']:.1f} | {faster}"
        print(f"| `{line or 'aisquare'}` | {figures} |", flush=True)
    [resident] = world.residents()
    megabytes = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(resident.pid)])) / 1024
    print(f"\nThe resident then held {megabytes:.0f} MB.")
    return met and megabytes <= TARGET_MB


def main():
    with tempfile.TemporaryDirectory(prefix="aisquare-bench-") as scratch:
        peer = stores.filled(Path(scratch, "peer"), installs.peer(), ENTRIES, EVENTS)
        world, ids = filled(Path(scratch, "ours"), installs.ours())
        try:
            return report(world, ids, peer)
        finally:
            world.stop_residents()
