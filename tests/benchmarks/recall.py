"""Warm `recall`, the prompt hook and the resident's memory, with and without the model."""

import random
import sqlite3
import statistics
import subprocess
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from tests import pretrained
from tests.benchmarks import hooks, installs, stores
from tests.world import CODER, PLANNER, wait_until

ENTRIES, EVENTS = hooks.SIZES["large"]
ROUNDS = 21
RECALL_MS = 100
# How many times faster than the peer the hook must be, and the most that the resident may hold.
TARGETS = {"keywords": (10, 80), "model": (7, 250)}
EMBED_ONE_BATCH = [
    "manage",
    "shell",
    "-c",
    "from memory.embeddings import vectors; vectors.embed_batch()",
]


def question(turn, length):
    """The English words are there because the hook asks the model only about English."""
    return f"how does the {stores.sentence(random.Random(turn), length - 3)}"


def prompt_hook(world, turn, method):
    news = f"news{turn}{method}"
    world.run("note", news, "--as", PLANNER)
    return hooks.hook(world, "user-prompt-submit", CODER, {}, news, prompt=question(turn, 20))


def measure(ours, peer, method):
    times = defaultdict(list)
    for turn in range(ROUNDS):
        times["hook"].append(prompt_hook(ours, turn, method))
        times["peer"].append(prompt_hook(peer, turn, method))
        words = [ours.program, "--json", "recall", question(turn, 10)]
        times["recall"].append(hooks.timed(ours, words, expect="ctx_")[0])
    [resident] = ours.residents()
    megabytes = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(resident.pid)])) / 1024
    return {name: statistics.median(values) for name, values in times.items()} | {"MB": megabytes}


def turn_model_on(world, folder):
    world.stop_residents()
    world.run("brain", "enable", folder, "--no-wait")
    world.run(*EMBED_ONE_BATCH)
    with closing(sqlite3.connect(world.database)) as db, db:
        real = db.execute('SELECT model, "values" FROM memory_vector').fetchall()
        others = "SELECT id FROM memory_entry EXCEPT SELECT entry_id FROM memory_vector"
        db.executemany(
            'INSERT INTO memory_vector (entry_id, revision, model, "values") VALUES (?, 1, ?, ?)',
            [(pk, *real[pk % len(real)]) for (pk,) in db.execute(others).fetchall()],
        )
    print(f"{len(real)} entries were embedded; the others reuse their vectors.", flush=True)
    world.run("recall", "anything")
    wait_until(lambda: any(r.report and r.report["holds_model"] for r in world.residents()))


def report(figures):
    print(f"\n{ENTRIES:,} entries. Whole processes, medians of {ROUNDS}.\n")
    print("| Method | recall, ms | Prompt hook, ms | Peer, ms | Faster by | Resident, MB |")
    print("|---|---|---|---|---|---|")
    met = True
    for method, got in figures.items():
        faster, (least_faster, most_mb) = got["peer"] / got["hook"], TARGETS[method]
        met &= got["recall"] < RECALL_MS and faster >= least_faster and got["MB"] < most_mb
        print(
            f"| {method} | {got['recall']:.1f} | {got['hook']:.1f} | {got['peer']:.0f} "
            f"| {faster:.1f} | {got['MB']:.0f} |"
        )
    return met


def main():
    programs = installs.ours("brain"), installs.peer()
    with tempfile.TemporaryDirectory(prefix="aisquare-bench-") as scratch:
        print("filling the stores", flush=True)
        ours = stores.filled(Path(scratch, "ours"), programs[0], ENTRIES, EVENTS)
        try:
            peer = stores.filled(Path(scratch, "peer"), programs[1], ENTRIES, EVENTS)
            for world in (ours, peer):
                for session in (PLANNER, CODER):
                    hooks.hook(world, "session-start", session, source="startup")
            figures = {"keywords": measure(ours, peer, "keywords")}
            try:
                turn_model_on(ours, pretrained.folder())
                figures["model"] = measure(ours, peer, "model")
            except pretrained.Unavailable as problem:
                print(f"Timed keywords only. {problem}")
            return report(figures)
        finally:
            ours.stop_residents()
