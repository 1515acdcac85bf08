"""What the prompt's hook makes of real prompts, and the CPU time that rules cost.

AISQUARE_BENCH_SHARED names the folder that holds real-sessions/prompts.jsonl.
"""

import json
import os
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

from memory.language import clashes
from memory.rules import globs, shellcalls
from memory.rules.directives import read
from tests.world import World

MOST_ON_CONTENTLESS = 0.02
ORDINARY = "The cart total is off by a cent with two discounts. Find the cause and add a test. " * 3
COMMAND = "cd web && CI=1 pnpm test --filter cart 2>&1 | tail -n 20"
WORST_PROMPTS = (
    "never, ",
    "always use a, ",
    "we always. ",
    "\"never 'a ",
    "<a>never\n",
    "ever ,,,,," * 50 + ". ",
)
WORST_COMMANDS = ("$(", "a;", "eval ", "sudo ", "bash -c '", "<<a\n", "`", "rm a ")
WORDS = [f"word{number}" for number in range(3_000)]


def cpu_ms(call, times=1):
    began = time.process_time()
    for _ in range(times):
        call()
    return (time.process_time() - began) * 1000 / times


def meet(line):
    call = shellcalls.read(line)
    return [globs.matches_command(f"tool{number} *--force*", call) for number in range(20)]


def check_in_bulk(number):
    dice, index = random.Random(0), clashes.ClashIndex()
    for key in range(number):
        text = f"Use {' '.join(dice.choices(WORDS, k=3))} for the cart, not {dice.choice(WORDS)}"
        list(index.clashes(text))
        index.add(key, text)


def on_real_prompts(file):
    """Send each through the installed hook. Nothing is recalled, so only rules can speak."""
    rows = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
    totals, spoken, false = Counter(row["label"] for row in rows), Counter(), []
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        world.run("config", "set", "recall.on_prompt", "false")
        world.start()
        world.start_resident()
        try:
            for row in rows:
                said = world.prompt(row["session"], row["text"])
                spoken[row["label"]] += bool(said)
                if "Saved as a standing rule" in said and row["label"] != "rule":
                    false.append(row["text"])
            standing = world.json("rule", "list")
        finally:
            world.stop_residents()
    print(f"{len(rows):,} real prompts: {len(standing)} standing rules, {len(false)} false")
    for label, total in totals.most_common():
        print(f"  the hook spoke on {spoken[label]} of {total} labelled {label}")
    return not false and spoken["contentless"] <= MOST_ON_CONTENTLESS * totals["contentless"]


def main():
    shared = os.environ.get("AISQUARE_BENCH_SHARED")
    if shared and (file := Path(shared, "real-sessions", "prompts.jsonl")).exists():
        is_accurate = on_real_prompts(file)
    else:
        is_accurate = True
        print("real prompts: skipped, as AISQUARE_BENCH_SHARED names no folder that has them")
    figures = {
        "an ordinary prompt": (cpu_ms(lambda: read(ORDINARY), 1000), 0.05),
        "a directive": (cpu_ms(lambda: read(ORDINARY + "Never use floats."), 200), 1),
        "the worst 5 MB prompt": (
            max(cpu_ms(lambda p=p: read(p * (5_000_000 // len(p)))) for p in WORST_PROMPTS),
            1000,
        ),
        "a command, 20 globs": (cpu_ms(lambda: meet(COMMAND), 200), 1),
        "the worst 1 MB command": (
            max(cpu_ms(lambda c=c: meet(c * (1_000_000 // len(c)))) for c in WORST_COMMANDS),
            1000,
        ),
        "comparing one of 5,000 decisions": (cpu_ms(lambda: check_in_bulk(5_000)) / 5_000, 1),
    }
    for name, (taken, target) in figures.items():
        print(f"{name}: {taken:.3f} ms (target {target})")
    return is_accurate and all(taken <= target for taken, target in figures.values())
