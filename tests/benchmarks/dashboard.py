"""How long the Memory page takes with 3,000 sessions and 30,000 entries. The target is 200 ms."""

import os
import random
import statistics
import tempfile
import time
from datetime import timedelta
from unittest import mock

from aisquare_site.cli import startup
from tests.benchmarks.stores import WORDS, sentence
from tests.world import World

SESSIONS, ENTRIES, COMMITS, TASKS = 3_000, 30_000, 2_000, 1_000
TURNS, MESSAGES, BRANCHES, DAYS = 40, 10, 300, 180
TARGET_MS, RUNS = 200, 7
# The words are ordered by how common they are.
PAGES = (
    "",
    "?page=200",
    "session/s2999",
    "review",
    "usage",
    f"search?q={WORDS[400]}",
    f"search?q={WORDS[0]}",
    f"search?q={WORDS[0]}+{WORDS[1]}&in=entries",
)


def fill(desk):
    from django.utils import timezone

    from bus.models import Session, Task
    from memory.entries import creation, storage
    from memory.kinds import EntryWrite
    from memory.models import Entry, Injection
    from memory.projects import sent_texts
    from memory.store.transactions import writing
    from memory.transcripts.index import fulltext
    from memory.transcripts.models import GIT, Episode, Transcript, Turn
    from tests.memory.admin.desk import AGENT, PERSON

    dice, now = random.Random(1), timezone.now()
    bus, project = desk.add_task("First").bus, desk.project
    own = {"owner_id": 1, "project": project}

    def entry(number):
        draft = creation.EntryDraft(f"{sentence(dice, 20)} {number}", "project")
        return EntryWrite(creation.build(PERSON if number % 10 else AGENT, desk.place, draft))

    def transcript(key, agent, share, size):
        at, branch = now - timedelta(DAYS * (1 - share)), f"work-{int(share * BRANCHES)}"
        times = {"started_at": at, "ended_at": at}
        return Transcript(session_id=key, agent=agent, branch=branch, size=size, **times, **own)

    def turns(of):
        voices = ["user", "agent", "command", "edit", "agent"] * (TURNS // 5)
        for number, voice in enumerate(["commit"] if of.is_commit else voices):
            said = sentence(dice, {"agent": 60, "edit": 1}.get(voice, 15))
            yield Turn(transcript=of, number=number, voice=voice, text=said, branch=of.branch)

    def injections(to, uids):
        kept_since = timezone.now() - sent_texts.KEPT_FOR
        for number in range(MESSAGES):
            chosen = dice.sample(uids, 2 if number else 30)
            yield Injection(
                project=project,
                session_id=to.session_id,
                trigger="before-edit" if number else "session-start",
                created_at=to.ended_at,
                size=150 * len(chosen),
                budget=6_000,
                text=sentence(dice, 20 * len(chosen)) if to.ended_at > kept_since else "",
                items=[{"id": u, "why": "new", "bytes": 150, "shortened": False} for u in chosen],
            )

    with writing():
        storage.insert(PERSON, list(map(entry, range(ENTRIES))))
        uids = list(Entry.objects.values_list("uid", flat=True)[: ENTRIES // 3])
        sessions = [transcript(f"s{n}", "codex", n / SESSIONS, TURNS) for n in range(SESSIONS)]
        commits = [transcript(f"c{n}", GIT, n / COMMITS, 1) for n in range(COMMITS)]
        stored = Transcript.objects.bulk_create(one.with_new_id() for one in sessions + commits)
        fulltext.backend().index(Turn.objects.bulk_create(t for one in stored for t in turns(one)))
        Episode.objects.bulk_create(
            Episode(transcript=one, at=one.ended_at, branch=one.branch) for one in stored
        )
        Session.objects.bulk_create(
            Session(
                one.session_id,
                bus=bus,
                **dict.fromkeys(("last_prompt_at", "last_seen_at", "ended_at"), one.ended_at),
                **own,
            )
            for one in sessions
        )
        Injection.objects.bulk_create(sent for one in sessions for sent in injections(one, uids))
        Task.objects.bulk_create(
            Task(bus=bus, title=sentence(dice, 6), detail=sentence(dice, 40)).with_new_id()
            for _ in range(TASKS)
        )


def measure(desk):
    """Return whether the first page is within the target, by its median time on the clock."""
    from django.db import connection

    medians, queries = [], []

    def count(execute, *query):
        queries.append(None)
        return execute(*query)

    # The first request of all imports the site.
    desk.client.get("/wiki/")
    print("median ms   of CPU  first, CPU  queries")
    for page in PAGES:
        walls, cpus = [], []
        for _ in range(RUNS):
            queries.clear()
            wall, cpu = time.perf_counter(), time.process_time()
            with connection.execute_wrapper(count):
                assert desk.client.get(f"/memory/{page}").status_code == 200
            walls.append((time.perf_counter() - wall) * 1000)
            cpus.append((time.process_time() - cpu) * 1000)
        medians.append(statistics.median(walls))
        figures = f"{medians[-1]:9.0f}{statistics.median(cpus):9.0f}{cpus[0]:12.0f}{len(queries):9}"
        print(f"{figures}  /memory/{page}")
    return medians[0] <= TARGET_MS


def main():
    with tempfile.TemporaryDirectory(prefix="aisquare-dashboard-") as home:
        world = World(home)
        world.run("project", "list", env={"AISQUARE_RESIDENT": "0"})
        with mock.patch.dict(os.environ, world.env, clear=True):
            os.chdir(world.repo)
            startup.load_django(everything=True)
            from tests.memory.admin.desk import Desk

            fill(desk := Desk(world))
            return measure(desk)
