"""Stores of the same content for aisquare and for aisquare-cli."""

import itertools
import json
import random
import sqlite3
import subprocess
import uuid
from contextlib import closing
from datetime import UTC, datetime, timedelta

from tests.memory.transcripts import writing
from tests.world import World

READY_TASKS = 100
EVENTS_PER_TASK = 20
SESSIONS, EXCHANGES, COMMITS = 300, 6, 2_000
NEWEST = "The newest fact: staging moved to Lisbon"

_dice = random.Random(0)
_SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aiou"]
WORDS = list(dict.fromkeys("".join(_dice.choices(_SYLLABLES, k=3)) for _ in range(12_000)))
# Zipf's law with the stop words taken off its head: the commonest word is in a tenth of entries.
_WEIGHTS = list(itertools.accumulate(1 / (rank + 20) for rank in range(len(WORDS))))


def sentence(dice, length):
    return " ".join(dice.choices(WORDS, cum_weights=_WEIGHTS, k=length))


def filled(home, program, entries, events):
    """Entries go in through `context import`; tasks and events are copies of real rows."""
    home.mkdir()
    world, dice = World(home, program), random.Random(1)
    world.run("init", "--no-onboard")
    (home / ".claude").mkdir(exist_ok=True)
    world.run("agents", "connect", "claude-code")
    facts = [{"text": sentence(dice, dice.randint(6, 24))} for _ in range(entries - 1)]
    (home / "facts.json").write_text(json.dumps(facts))
    subprocess.run(
        [program, "context", "import", home / "facts.json"],
        cwd=world.repo,
        env=world.env,
        check=True,
        stdout=subprocess.DEVNULL,
    )
    world.run("remember", NEWEST)
    world.run("task", "add", "A first task", "--role", "coder")
    world.run("note", "A first note")
    is_ours = world.database.exists()
    prefix, uid = ("bus", "uid") if is_ours else ("team", "id")
    tasks = events // EVENTS_PER_TASK
    with closing(sqlite3.connect(world.database if is_ours else world.data / "context.db")) as db:
        _copy_last_row(
            db,
            f"{prefix}_task",
            (
                {"id": None, uid: f"tsk_{n:026}", "key": f"k{n}", "title": sentence(dice, 5)}
                | {"status": "todo" if n >= tasks - READY_TASKS else "done"}
                for n in range(tasks)
            ),
        )
        first = db.execute(f"SELECT max(seq) + 1 FROM {prefix}_event").fetchone()[0]
        _copy_last_row(
            db,
            f"{prefix}_event",
            ({"id": None, uid: f"evt_{n:026}", "seq": n} for n in range(first, events + 1)),
        )
        if is_ours:
            db.execute("UPDATE bus_bus SET last_seq = ?1, distilled_seq = ?1", [events])
        db.commit()
    return world


def add_past_work(world):
    """Sessions and commits in the entries' words, read as the worker reads them."""
    dice, now = random.Random(2), datetime.now(UTC)
    for number in range(SESSIONS):
        story = []
        for _ in range(EXCHANGES):
            story += [("user", sentence(dice, 20)), ("edit", f"{dice.choice(WORDS)}.py", "pass")]
            story += [("agent", f"{sentence(dice, 60)}, because {sentence(dice, 10)}.")]
        when = (now - timedelta(hours=number)).isoformat()
        writing.claude_code(world.home, str(world.repo), str(uuid.UUID(int=number)), story, when)
    add_commits(world, (f"{sentence(dice, 7)}\n\n{sentence(dice, 40)}" for _ in range(COMMITS)))
    world.run("learn", "ingest")
    world.run("worker", "--drain")


def add_commits(world, messages):
    stream = "".join(
        f"commit refs/heads/main\ncommitter T <t@example.com> {1_760_000_000 + n} +0000\n"
        f"data {len(message.encode())}\n{message}\n" + "from refs/heads/main^0\n" * (n == 0)
        for n, message in enumerate(messages)
    )
    fast_import = ["git", "fast-import", "--quiet"]
    subprocess.run(fast_import, input=stream.encode(), cwd=world.repo, env=world.env, check=True)


def _copy_last_row(db, table, changes):
    cursor = db.execute(f"SELECT * FROM {table} ORDER BY rowid DESC LIMIT 1")
    row = dict(zip((column[0] for column in cursor.description), cursor.fetchone(), strict=True))
    insert = f"INSERT INTO {table} VALUES ({', '.join(f':{name}' for name in row)})"
    db.executemany(insert, (row | change for change in changes))
