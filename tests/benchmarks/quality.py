"""How well `recall` and the prompt hook find the right entry. docs/recall.md has the method.

A set is a folder with `corpus.jsonl`, `queries.jsonl` and, optionally, `unanswerable.jsonl`.
AISQUARE_BENCH_SETS names one, or a folder of them; the default is ../shared/retrieval.
"""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

from tests import outside, postgres, pretrained
from tests.world import World

COLUMNS = ("recall@5", "recall@10", "MRR@10", "picks right", "speaks off topic", "speaks in domain")
# The least and the most that each mean may be.
TARGETS = {
    ("model", "recall@5"): (86, 100),
    ("keywords", "recall@5"): (73, 100),
    ("model", "picks right"): (65, 100),
    ("model", "speaks off topic"): (0, 5),
    ("keywords", "speaks off topic"): (0, 5),
}
# How many points a mean on PostgreSQL may be from the same on SQLite.
GAP = 2


def main():
    root = Path(outside.ENVIRON.get("AISQUARE_BENCH_SETS") or outside.SHARED / "retrieval")
    files = sorted([*root.glob("corpus.jsonl"), *root.glob("*/corpus.jsonl")])
    if not files:
        print(f"Quality skipped: there is no set in {root}. Name one in AISQUARE_BENCH_SETS.")
        return True
    try:
        model = pretrained.folder()
    except pretrained.Unavailable as problem:
        print(f"Measuring keywords only. {problem}")
        model = ""
    folders = [file.parent.resolve() for file in files]
    on_sqlite = {folder.name: measure(folder, model) for folder in folders}
    is_met = report("SQLite", on_sqlite)
    if not postgres.programs():
        print("PostgreSQL is not installed, and was not measured.")
        return is_met
    with postgres.running() as cluster:
        on_postgresql = {f.name: measure(f, model, cluster.create()) for f in folders}
    return all([is_met, report("PostgreSQL", on_postgresql), compare(on_sqlite, on_postgresql)])


def compare(on_sqlite, on_postgresql):
    theirs, ours = means_of(on_sqlite), means_of(on_postgresql)
    key = max(theirs, key=lambda key: abs(ours[key] - theirs[key]))
    gap = abs(ours[key] - theirs[key])
    print(f"\nThe databases differ most in {', '.join(key)}: {gap:.1f} points (target {GAP}).")
    return gap <= GAP


def measure(folder, model, url=""):
    """In a process of its own, with a scratch home. Gives percentages by method and column."""
    print(f"measuring {folder.name}", flush=True)
    with tempfile.TemporaryDirectory(prefix="aisquare-bench-") as home:
        world = World(home)
        world.env[postgres.URL] = url
        world.run("project", "list")
        said = subprocess.check_output(
            [sys.executable, "-m", "tests.benchmarks.judging", folder, model],
            cwd=world.repo,
            env=world.env | {"PYTHONPATH": str(outside.CHECKOUT)},
        )
    marks = defaultdict(list)
    for method, column, mark in json.loads(said):
        marks[method, column].append(mark)
    return {key: 100 * mean(values) for key, values in marks.items()}


def means_of(sets):
    keys = dict.fromkeys(key for figures in sets.values() for key in figures)
    return {key: mean(figures[key] for figures in sets.values() if key in figures) for key in keys}


def report(database, sets):
    means = means_of(sets)
    print(f"\nOn {database}:")
    print(f"\n| Method | Set | {' | '.join(COLUMNS)} |\n|---|---|{'---|' * len(COLUMNS)}")
    for method in sorted({method for method, _ in means}):
        for name, figures in (sets | {"mean": means}).items():
            cells = (figures.get((method, column)) for column in COLUMNS)
            shown = " | ".join("" if cell is None else f"{cell:.1f}" for cell in cells)
            print(f"| {method} | {name} | {shown} |")
    missed = [k for k, (low, high) in TARGETS.items() if not low <= means.get(k, low) <= high]
    for key in missed:
        print(f"Missed: {', '.join(key)} should be from {TARGETS[key][0]} to {TARGETS[key][1]}.")
    return not missed
