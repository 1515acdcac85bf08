"""Whole processes, timed in turn with aisquare-cli 0.2.0 and a bare Python.

Each tool's hooks are started by the lines that its `agents connect` wrote, through `sh`.
"""

import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.benchmarks import installs, stores
from tests.world import CODER, PLANNER

SIZES = {"small": (3_000, 10_000), "large": (30_000, 100_000)}
ROUNDS = 21
# The most that a prompt's hook may take, as a multiple of a bare Python's start.
PROMPT_TIMES_BARE = 1.5
SOAK_CALLS = 10_000
CROWD, CROWD_ROUNDS = 16, 50
COLD = {"AISQUARE_RESIDENT": "0"}


def timed(world, words, *, stdin="", env=None, expect=""):
    """Milliseconds from spawn to exit. A call that did not really answer ends the benchmark."""
    started = time.perf_counter()
    done = subprocess.run(
        words,
        input=stdin.encode(),
        cwd=world.repo,
        env=world.env | (env or {}),
        capture_output=True,
    )
    elapsed = (time.perf_counter() - started) * 1000
    assert done.returncode == 0 and expect.encode() in done.stdout, (words, done.stderr)
    assert b"aisquare warning" not in done.stdout
    return elapsed, done.stdout


def hook(world, name, session, env=None, expect="", **payload):
    stdin = json.dumps({"session_id": session, "cwd": str(world.repo), **payload})
    env = {"AISQUARE_ROLE": "planner" if session == PLANNER else "coder", **(env or {})}
    words = ["sh", "-c", hook_line(world, name)]
    return timed(world, words, stdin=stdin, env={"CLAUDECODE": "1"} | env, expect=expect)[0]


def hook_line(world, name):
    events = json.loads((world.home / ".claude/settings.json").read_text())["hooks"]
    lines = (one["command"] for groups in events.values() for g in groups for one in g["hooks"])
    return next(line for line in lines if f" hook {name}" in line)


def prompt_hook(world, env, turn):
    news = f"news{turn}{len(env)}"
    world.run("note", news, "--as", PLANNER)
    prompt = stores.sentence(random.Random(turn), 20)
    return hook(world, "user-prompt-submit", CODER, env, news, prompt=prompt)


def after_tool_hook(world, env, turn):
    """An edit is recorded and a message delivered, which is the most that it does."""
    news = f"message{turn}{len(env)}"
    world.run("note", news, "--to", CODER, "--as", PLANNER)
    return hook(world, "post-tool-use", CODER, env, news, **_edit(world, f"mine{turn}.py"))


def before_tool_hook(world, env, turn):
    call = _edit(world, f"theirs{turn}{len(env)}.py")
    hook(world, "post-tool-use", PLANNER, **call)
    return hook(world, "pre-tool-use", CODER, env, "same checkout", **call)


def _edit(world, name):
    return {"tool_name": "Edit", "tool_input": {"file_path": str(world.repo / name)}}


def claim(world, env, turn):
    words = [world.program, "--json", "task", "next", "--role", "coder", "--claim", "--as", CODER]
    elapsed, said = timed(world, words, env=env, expect=CODER)
    world.run("task", "done", json.loads(said)["id"], "--as", CODER)
    return elapsed


def search(world, env, turn):
    query = stores.sentence(random.Random(turn), 3)
    words = [world.program, "--json", "context", "search", query]
    return timed(world, words, env=env, expect="ctx_")[0]


def session_start(world, env, turn):
    session = f"{turn:04}{len(env):04}-0000-4000-8000-000000000000"
    return hook(world, "session-start", session, env, stores.NEWEST, source="startup")


# With how many times faster than the peer each must be. Session start comes last, so that the
# sessions which it leaves behind do not hear of the others' work.
CASES = {prompt_hook: 12, before_tool_hook: 10, after_tool_hook: 10}
CASES |= {claim: 10, search: 10, session_start: 8}
# The peer has no tool hooks, so ours are set beside its prompt hook.
PEER_CASES = {before_tool_hook: prompt_hook, after_tool_hook: prompt_hook}


def measure(worlds, python):
    times = defaultdict(list)
    for case in CASES:
        print(f"timing {case.__name__}", flush=True)
        for turn in range(ROUNDS):
            for size, (ours, peer) in worlds.items():
                times[case, size, "bare"].append(timed(ours, [python, "-c", "pass"])[0])
                times[case, size, "warm"].append(case(ours, {}, turn))
                times[case, size, "peer"].append(PEER_CASES.get(case, case)(peer, {}, turn))
                times[case, size, "cold"].append(case(ours, COLD, turn))
    return {key: statistics.median(values) for key, values in times.items()}


def report(ms):
    met = True
    print(f"\nMedians of {ROUNDS}.\n")
    print("| Call | Entries | Ours, ms | × Python | Peer, ms | Faster by | No resident, × peer |")
    print("|---|---|---|---|---|---|---|")
    for case, wanted in CASES.items():
        for size, (entries, _) in SIZES.items():
            warm, bare, peer, cold = (ms[case, size, w] for w in ("warm", "bare", "peer", "cold"))
            met &= peer / warm >= wanted and cold / peer <= 1.3
            met &= case is not prompt_hook or warm / bare <= PROMPT_TIMES_BARE
            print(
                f"| {case.__name__.replace('_', ' ')} | {entries:,} | {warm:.1f} "
                f"| {warm / bare:.2f} | {peer:.0f} | {peer / warm:.1f} "
                f"| {cold / peer:.2f} |"
            )
    growth = {
        case.__name__: ms[case, "large", "warm"] / ms[case, "small", "warm"] for case in CASES
    }
    print("\nTen times the data:", ", ".join(f"{name} {by:.2f}" for name, by in growth.items()))
    return met and max(growth.values()) <= 1.5


def crowd(world):
    def work(number):
        session = f"{number:08}-1111-4000-8000-000000000000"
        times = [hook(world, "session-start", session, expect="role coder", source="startup")]
        for turn in range(CROWD_ROUNDS):
            note = [world.program, "note", f"from {number}: {turn}", "--as", session]
            times.append(timed(world, note)[0])
            times.append(hook(world, "user-prompt-submit", session, prompt=f"crowd {turn}"))
        return times

    with ThreadPoolExecutor(CROWD) as pool:
        times = [elapsed for each in pool.map(work, range(CROWD)) for elapsed in each]
    stored = sum(p["text"].startswith("crowd") for p in world.json("log", "-n", "100000"))
    errors = CROWD * CROWD_ROUNDS - stored + (world.data / "log/hooks.log").exists()
    print(
        f"{CROWD} sessions at once on {os.cpu_count()} cores, {len(times):,} calls: "
        f"{errors} errors, median {statistics.median(times):.0f} ms, "
        f"99th percentile {statistics.quantiles(times, n=100)[98]:.0f} ms"
    )
    return not errors


def soak(world):
    [resident] = world.residents()

    def megabytes():
        kilobytes = subprocess.check_output(["ps", "-o", "rss=", "-p", str(resident.pid)])
        return int(kilobytes) / 1024

    def call(turn):
        if turn % 50 == 0:
            return session_start(world, {}, 0)
        if turn % 5 == 0:
            return search(world, {}, turn % ROUNDS)
        if turn % 5 == 1:
            return world.run("note", f"soak {turn}", "--as", PLANNER)
        return hook(world, "user-prompt-submit", CODER, prompt=f"soak {turn}")

    samples = []
    with ThreadPoolExecutor(2) as pool:
        for start in range(0, SOAK_CALLS, 1_000):
            list(pool.map(call, range(start, start + 1_000)))
            samples.append(megabytes())
    print(f"Resident, MB after each 1,000 calls: {' '.join(f'{mb:.1f}' for mb in samples)}")
    return max(samples) < 80 and samples[-1] < samples[len(samples) // 2] + 2


def main():
    ours, peer = installs.ours(), installs.peer()
    with tempfile.TemporaryDirectory(prefix="aisquare-bench-") as scratch:
        worlds = {}
        try:
            for size, amounts in SIZES.items():
                print(f"filling the {size} stores", flush=True)
                worlds[size] = [
                    stores.filled(Path(scratch, f"{size}-{number}"), program, *amounts)
                    for number, program in enumerate((ours, peer))
                ]
                stores.add_past_work(worlds[size][0])
                for world in worlds[size]:
                    for session in (PLANNER, CODER):
                        hook(world, "session-start", session, source="startup")
            met = report(measure(worlds, ours.with_name("python")))
            large = worlds["large"][0]
            return all([met, crowd(large), soak(large)])
        finally:
            for world, _ in worlds.values():
                world.stop_residents()
