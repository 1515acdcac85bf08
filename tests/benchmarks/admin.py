"""How long the admin's pages take in a large store."""

import os
import random
import statistics
import tempfile
import time
from unittest import mock

from aisquare_site.cli import startup
from memory.kinds import EntryWrite
from tests.world import World

ENTRIES, EVENTS, TASKS, SESSIONS, INJECTIONS = 30_000, 100_000, 5_000, 3_000, 30_000
PAGES = (
    "",
    "memory/entry/",
    "memory/entry/?p=500",
    "memory/entry/?review=waiting",
    "memory/entry/?tag=ci&project=shop",
    "memory/entry/?q=how+do+we+deploy+to+staging",
    "memory/revision/",
    "memory/injection/",
    "memory/injection/preview/?role=coder",
    "bus/event/",
    "bus/event/?project=shop",
    "bus/event/?q=nowhere",
    "bus/task/",
    "bus/session/",
)


def fill(desk):
    from bus.models import Event, Session, Task
    from memory.entries import creation, storage
    from memory.models import Injection
    from memory.store.transactions import writing
    from tests.memory.admin.desk import AGENT, PERSON

    pick = random.Random(1)
    words = ["deploy", "staging", *("".join(pick.choices("abcdefgh", k=6)) for _ in range(5_000))]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    lines = [" ".join(pick.choices(words, weights, k=30)) for _ in range(2_000)]
    bus, project = desk.add_task("First").bus, desk.project

    def entry(number):
        tags = ["ci", f"tag{number % 3_000}"]
        draft = creation.EntryDraft(f"{pick.choice(lines)} {number}", "project", tags=tags)
        return creation.build(pick.choice([AGENT, PERSON]), desk.place, draft)

    with writing():
        storage.insert(PERSON, [EntryWrite(entry(number), desk.place) for number in range(ENTRIES)])
        tasks = Task.objects.bulk_create(
            Task(bus=bus, title=pick.choice(lines)[:60]).with_new_id() for _ in range(TASKS)
        )
        Event.objects.bulk_create(
            Event(
                bus=bus, seq=seq, kind="note", task=pick.choice(tasks), note=pick.choice(lines)
            ).with_new_id()
            for seq in range(2, EVENTS + 1)
        )
        Session.objects.bulk_create(
            Session(f"s{number}", owner_id=1, project=project, bus=bus)
            for number in range(SESSIONS)
        )
        Injection.objects.bulk_create(
            Injection(project=project, session_id=f"s{number % SESSIONS}", size=900, budget=6_000)
            for number in range(INJECTIONS)
        )


def measure(world):
    from tests.memory.admin.desk import Desk

    fill(desk := Desk(world))
    for page in PAGES:
        spent = []
        for _ in range(5):
            start = time.process_time()
            assert desk.client.get(f"/admin/{page}").status_code == 200
            spent.append(time.process_time() - start)
        print(f"{statistics.median(spent) * 1000:5.0f} ms of CPU  /admin/{page}")


def main():
    with tempfile.TemporaryDirectory(prefix="aisquare-admin-") as home:
        world = World(home)
        world.run("project", "list", env={"AISQUARE_RESIDENT": "0"})
        with mock.patch.dict(os.environ, world.env, clear=True):
            os.chdir(world.repo)
            startup.load_django(everything=True)
            measure(world)
