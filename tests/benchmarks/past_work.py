"""Hand-offs and precedents on two public sets, through the hook lines that `init` installs.

AISQUARE_BENCH_SHARED names the folder with `real-sessions` and `decisions`. Optional variables:

AISQUARE_BENCH_HISTORY  a git repository whose commits surround the decisions, and are timed
AISQUARE_BENCH_PROGRAM  the `aisquare` to measure, if not a wheel of this checkout
AISQUARE_BENCH_MODEL    1 to turn the local model on
AISQUARE_BENCH_TOLD     a folder that gets all that the model would be told, to be read

`python -m tests.benchmarks.past_work decisions` runs one of replay, decisions and cost.
"""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter, defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from operator import methodcaller
from pathlib import Path

from tests import outside, pretrained
from tests.benchmarks import hooks, installs, stores
from tests.memory.transcripts import writing
from tests.world import World

OPTIONS = {
    name: outside.ENVIRON.get(f"AISQUARE_BENCH_{name}")
    for name in ("SHARED", "HISTORY", "PROGRAM", "MODEL", "TOLD")
}
CHECKOUT = "/home/dev/cli"
# A passage is a session's if it shares runs of this many words with it.
RUN, WORDS_NEEDED = 5, 15
OPENING_BYTES = 9_000
TIMED_SESSIONS, TIMED_COMMITS, TIMED_PROMPTS = 300, 2_000, 100


def rows(name):
    lines = Path(OPTIONS["SHARED"], name).read_text().split("\n")
    return [json.loads(line) for line in lines if line]


def words(said):
    return re.findall(r"\w+", said.lower())


def runs(said):
    found = words(said)
    return [tuple(found[at : at + RUN]) for at in range(len(found) - RUN + 1)]


class Client:
    """Fires the hooks of Claude Code's settings, as it would."""

    def __init__(self, world, session=None):
        self.world, self.session = world, session or str(uuid.uuid4())
        self.hooks = json.loads((world.home / ".claude/settings.json").read_text())["hooks"]
        self.took_ms = 0

    def fire(self, event, **payload):
        payload |= {"session_id": self.session, "cwd": str(self.world.repo)}
        started = time.perf_counter()
        done = subprocess.run(
            self.hooks[event][0]["hooks"][0]["command"],
            shell=True,
            input=json.dumps(payload | {"hook_event_name": event}).encode(),
            cwd=self.world.repo,
            env=self.world.env | {"CLAUDECODE": "1"},
            capture_output=True,
            check=True,
        )
        self.took_ms = (time.perf_counter() - started) * 1000
        if not done.stdout.startswith(b"{"):
            return done.stdout.decode()
        return json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]

    def start(self):
        return self.fire("SessionStart", source="startup")

    def prompt(self, said):
        return self.fire("UserPromptSubmit", prompt=said)

    def read(self, path):
        given = {"file_path": str(self.world.repo / path)}
        return self.fire("PostToolUse", tool_name="Read", tool_input=given)


@contextmanager
def machine(*, history=False, program=OPTIONS["PROGRAM"]):
    program = Path(program or installs.ours("brain" if OPTIONS["MODEL"] else ""))
    with tempfile.TemporaryDirectory(prefix="bench-") as home:
        world = World(Path(home).resolve(), program)
        world.env["PATH"] = f"{program.parent}:{world.env['PATH']}"
        (world.home / ".claude").mkdir()
        if history and OPTIONS["HISTORY"]:
            world.git("fetch", "-q", OPTIONS["HISTORY"], "HEAD")
            world.git("reset", "-q", "--hard", "FETCH_HEAD")
        try:
            yield world
            assert not (log := world.data / "log/hooks.log").exists(), log.read_text()
        finally:
            world.stop_residents()


def set_up(world):
    world.run("init", "-y", "--agent", "claude-code")
    if OPTIONS["MODEL"]:
        world.run("brain", "enable", pretrained.folder())
    assert world.json("worker", "--drain")["failed"] == 0
    Client(world).start()
    time.sleep(5 if OPTIONS["MODEL"] else 2)


def keep(name, *texts):
    if OPTIONS["TOLD"]:
        with Path(OPTIONS["TOLD"], f"{name}.txt").open("a") as file:
            file.write("\n".join(texts) + "\n\n")


def put_session(world, file, session=None):
    folder = world.home / ".claude/projects" / re.sub(r"\W", "-", str(world.repo))
    folder.mkdir(parents=True, exist_ok=True)
    written = file.read_text().replace(CHECKOUT, str(world.repo))
    session = session or file.stem
    (folder / f"{session}.jsonl").write_text(written.replace(file.stem, session))


def strings(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
    elif isinstance(value, str):
        yield value


def words_from(told, sessions, prompt):
    known = {
        run for one in sessions for row in one for s in strings(row["message"]) for run in runs(s)
    }
    known -= set(runs(prompt))
    starts = [at for at, run in enumerate(runs(told)) if run in known]
    return len({at + step for at in starts for step in range(RUN)})


def replay():
    """Each session's prompts, in order of time, with only the sessions that had ended by then."""
    files = {f.stem: f for f in Path(OPTIONS["SHARED"], "real-sessions/sessions").glob("*.jsonl")}
    sessions = {name: rows(file) for name, file in files.items()}
    followups = {row["session"]: row for row in rows("real-sessions/followups.jsonl")}
    fresh = {row["session"]: row for row in rows("real-sessions/fresh.jsonl")}
    prompts, marks, sizes = rows("real-sessions/prompts.jsonl"), [], []
    waiting = sorted(sessions, key=lambda name: sessions[name][-1]["timestamp"])
    with machine() as world:
        set_up(world)
        for name in sorted(sessions, key=lambda name: sessions[name][0]["timestamp"]):
            first = sessions[name][0]
            if ended := [
                one for one in waiting if sessions[one][-1]["timestamp"] < first["timestamp"]
            ]:
                for one in ended:
                    put_session(world, files[one])
                    waiting.remove(one)
                world.run("worker", "--drain")
            world.git("checkout", "-qB", first["gitBranch"].replace("HEAD", "") or "main")
            client, own = Client(world, name), [p for p in prompts if p["session"] == name]
            briefing = client.start()
            if row := followups.get(name) or fresh.get(name):
                told = client.prompt(row["text"])
                sizes.append(len((briefing + told).encode()))
                relevant = [sessions[one] for one in row.get("relevant", [])]
                is_helped = words_from(briefing + told, relevant, row["text"]) >= WORDS_NEEDED
                mark = (
                    ("follow-ups helped", is_helped)
                    if relevant
                    else ("speaks on fresh", bool(told))
                )
                marks.append(mark)
                keep(mark[0], f"=== {name} {mark[1]}: {row['text'][:300]}", briefing, told)
                own = [p for p in own if p["text"].strip() != row["text"].strip()]
            for prompt in own:
                told = client.prompt(prompt["text"])
                kind = "contentless" if prompt["label"] == "contentless" else "other prompts"
                marks.append((f"speaks on {kind}", bool(told)))
                if told:
                    keep(kind, f"=== {name}: {prompt['text'][:300]}", told)
        standing = world.json("rule", "list")
        keep("rules", *(rule["text"] for rule in standing))
    shares = report(marks)
    print(
        f"start and first prompt: median {statistics.median(sizes):,.0f} B, most {max(sizes):,} B"
    )
    print(f"standing and learned rules: {len(standing)}")
    return all([
        shares["follow-ups helped"] >= 0.7,
        shares["speaks on fresh"] <= 0.25,
        shares["speaks on contentless"] <= 0.02,
        max(sizes) <= OPENING_BYTES,
    ])  # fmt: skip


def report(marks):
    asked, met = Counter(name for name, _ in marks), Counter(name for name, yes in marks if yes)
    for name, count in sorted(asked.items()):
        print(f"{name}: {met[name]} of {count} ({met[name] / count:.1%})", flush=True)
    return {name: met[name] / count for name, count in asked.items()}


def commit(world, task, message, number):
    file = world.repo / task["module"]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"VERSION = {number}\n")
    world.git("add", task["module"])
    world.git("commit", "-qm", message)


def put_chats(world, chats, dice):
    """Oldest first, 1 to 90 days old."""
    for days, chat in zip(sorted(dice.sample(range(1, 91), len(chats)))[::-1], chats, strict=True):
        story = [("user" if turn["role"] == "user" else "agent", turn["text"]) for turn in chat]
        when = (datetime.now(UTC) - timedelta(days)).isoformat()
        session = str(uuid.UUID(int=dice.getrandbits(128)))
        writing.claude_code(world.home, str(world.repo), session, story, when)


def is_delivered(task, told):
    if "facts" in task:
        return all(re.search(fact, told, re.IGNORECASE) for fact in task["facts"])
    wanted = set(words(task["commit"])) - set(words(task["prompt"]))
    return len(wanted & set(words(told))) >= 0.8 * len(wanted)


def amendment_leads(task, told):
    """The later chat comes first, and the earlier is either marked or not told."""
    places = [
        min((at for turn in chat if (at := told.find(turn["text"][:60])) >= 0), default=None)
        for chat in task["chats"]
    ]
    earlier, later = places[0], places[-1]
    return later is not None and (earlier is None or "OVERRULED" in told[later:earlier])


def decisions():
    tasks, marks, sizes = rows("decisions/tasks.jsonl"), [], []
    for source in dict.fromkeys(task["source"] for task in tasks):
        own, dice = [task for task in tasks if task["source"] == source], random.Random(source)
        with machine(history=True) as world:
            for decoy in rows("decisions/decoys.jsonl"):
                put_chats(world, [decoy["turns"]], dice)
            for task in own:
                commit(world, task, task.get("commit", "Add a module"), 1)
                commit(world, task, "Tidy up", 2)
                put_chats(world, task.get("chats", []), dice)
            set_up(world)
            for task in own:
                client = Client(world)
                told = [client.start(), client.prompt(task["prompt"]), client.read(task["module"])]
                sizes.append(len("".join(told).encode()))
                marks.append(("decisions delivered", is_delivered(task, "\n".join(told))))
                keep("decisions", f"=== {task['name']} {marks[-1][1]}: {task['prompt']}", *told)
                if len(task.get("chats", [])) > 1:
                    marks.append(
                        ("the amendment leads", amendment_leads(task, "\n".join(told[1:])))
                    )
    shares = report(marks)
    print(
        f"start, prompt and read: median {statistics.median(sizes):,.0f} B, most {max(sizes):,} B"
    )
    is_within = max(sizes) <= OPENING_BYTES
    return shares["decisions delivered"] >= 0.9 and shares["the amendment leads"] == 1 and is_within


def fill(world):
    """Real sessions under new ids, and commits with messages that the agents wrote."""
    files = sorted(Path(OPTIONS["SHARED"], "real-sessions/sessions").glob("*.jsonl"))
    for number in range(TIMED_SESSIONS):
        put_session(world, files[number % len(files)], str(uuid.UUID(int=number)))
    said = (s for file in files for row in rows(file) for s in strings(row["message"]))
    messages = list(dict.fromkeys(s[:600] for s in said if len(s) > 400))
    missing = TIMED_COMMITS - int(world.git("rev-list", "--count", "--no-merges", "HEAD"))
    stores.add_commits(world, messages[: max(missing, 0)])


def read_everything(world):
    started = time.monotonic()
    world.run("init", "-y", "--agent", "claude-code")
    init_s = time.monotonic() - started
    worker = world.spawn("worker", "--drain", stderr=subprocess.DEVNULL)
    usage = os.wait4(worker.pid, 0)[2]
    cpu_s, peak_mb = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"init {init_s:.1f} s; read in {cpu_s:.1f} s of CPU and {peak_mb:.0f} MB")
    print(world.json("status")["past_work"], f"{world.database.stat().st_size >> 20} MB stored")
    return init_s <= 5 and cpu_s <= 60 and peak_mb <= 300


def time_sessions(world, peer):
    """Each session is a start, two real prompts and a read, in turn with the peer and Python."""
    prompts = random.Random(0).sample(rows("real-sessions/prompts.jsonl"), 2 * TIMED_PROMPTS)
    bare, times = [world.program.with_name("python"), "-c", "pass"], defaultdict(list)
    for first, later in zip(prompts[::2], prompts[1::2], strict=True):
        ours, theirs = Client(world), Client(peer)
        steps = {
            "start": methodcaller("start"),
            "first prompt": methodcaller("prompt", first["text"]),
            "later prompt": methodcaller("prompt", later["text"]),
        }
        for name, step in steps.items():
            kind = f"{name}, {'answered' if step(ours) else 'silent'}"
            step(theirs)
            turn = ours.took_ms, hooks.timed(world, bare)[0], theirs.took_ms
            times[name].append(turn)
            times[kind].append(turn)
        ours.read("README.md")
        times["read"].append((ours.took_ms, *turn[1:]))
    return times


def cost():
    with machine(history=True) as world, machine(history=True, program=installs.peer()) as peer:
        fill(world)
        is_cheap = read_everything(world)
        set_up(world)
        peer.run("agents", "connect", "claude-code")
        times, ratios = time_sessions(world, peer), {}
    print("| Hook | Calls | ms | × Python | Faster than the peer |\n|---|---|---|---|---|")
    for name, turns in sorted(times.items()):
        ours, bare, theirs = map(statistics.median, zip(*turns, strict=True))
        ratios[name] = ours / bare
        print(f"| {name} | {len(turns)} | {ours:.1f} | {ours / bare:.2f} | {theirs / ours:.1f} |")
    return is_cheap and ratios["later prompt"] <= hooks.PROMPT_TIMES_BARE


def main(*parts):
    if not (OPTIONS["SHARED"] and Path(OPTIONS["SHARED"], "real-sessions").is_dir()):
        print("past work: skipped, as AISQUARE_BENCH_SHARED names no folder with the sets")
        return None
    known = {part.__name__: part for part in (decisions, replay, cost)}
    results = [known[name]() for name in parts or known]
    return all(results)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) is False)
