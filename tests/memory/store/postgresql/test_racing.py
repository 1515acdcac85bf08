"""Writers that run at the same moment, each on a connection of its own."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from django.db import connection

from bus import context, team
from bus.models import Event, Task
from bus.presence import sessions
from bus.tasks import claims, plans, selectors, transitions, updates
from bus.tasks.plans import TaskPlan
from memory.access.actors import Actor
from memory.core.errors import AisquareError
from memory.entries import creation
from memory.models import Entry
from memory.store.transactions import wait_for_lock, writing
from tests.world import CODER, OTHER_CODER

NAMES = [f"session-{number}" for number in range(6)]


def together(work, names=NAMES):
    start = threading.Barrier(len(names))

    def run(name):
        try:
            start.wait()
            return work(name)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(names)) as pool:
        return list(pool.map(run, names))


@contextmanager
def meanwhile(write, work=lambda: None):
    """Another connection stays in the middle of this write."""
    begun, may_end = threading.Event(), threading.Event()

    def hold():
        with write():
            work()
            begun.set()
            may_end.wait()
        connection.close()

    with ThreadPoolExecutor(1) as pool:
        holding = pool.submit(hold)
        try:
            assert begun.wait(30), holding.result(0)
            yield
        finally:
            may_end.set()


def test_a_claim_waits_neither_for_another_claim_nor_for_an_import(sit):
    first, second = (plans.add(sit(), TaskPlan(title)).task for title in ("one", "two"))
    rival, ctx = sit(OTHER_CODER), sit(CODER)
    wait_for_lock(0.2)
    claiming = meanwhile(lambda: context.beside_others(rival), lambda: updates.fresh(first))
    with claiming, meanwhile(writing):
        assert claims.claim_next(ctx) == second


def test_twins_stay_one(sit, place):
    team.turn(sit(), on=True)
    for name in NAMES:
        sit(name)

    def repeat(name):
        for number in range(4):
            plans.add(sit(name), TaskPlan(f"same {number}"))
            plans.add(sit(name), TaskPlan(f"{name} {number}"), key=f"key {number}")
            creation.remember(Actor(), place, creation.EntryDraft(f"same {number}", tags=[name]))

    together(repeat)
    assert Task.objects.count() == 8
    assert [sorted(entry.tags) for entry in Entry.objects.all()] == [NAMES] * 4


def test_two_edits_cannot_close_a_cycle(sit):
    for attempt in range(5):
        tasks = [plans.add(sit(), TaskPlan(f"{side} {attempt}")).task for side in "ab"]

        def link(side, tasks=tasks):
            with suppress(AisquareError):
                return plans.edit(sit(), tasks[side], TaskPlan(needs=[tasks[1 - side].uid]))

        assert sum(map(bool, together(link, [0, 1]))) == 1


def test_every_kind_of_write_at_once_neither_deadlocks_nor_tears(sit):
    tasks = [plans.add(sit(), TaskPlan(f"task {number}")).task for number in range(8)]
    for name in NAMES:
        sit(name, "coder")

    def act(name):
        dice = random.Random(name)
        for _ in range(40):
            ctx, task = sit(name), dice.choice(tasks)
            own = next(iter(selectors.held_by(name)), task)
            with suppress(AisquareError):
                match dice.randrange(10):
                    case 0 | 1:
                        claims.claim_next(ctx)
                    case 2 | 3:
                        claims.claim(ctx, task, force=dice.random() < 0.3)
                    case 4 | 5:
                        transitions.apply(ctx, own, dice.choice(["done", "review", "release"]))
                    case 6:
                        transitions.apply(ctx, task, dice.choice(["reopen", "drop"]), "why")
                    case 7:
                        plans.edit(ctx, task, TaskPlan(needs=[dice.choice(tasks).uid]))
                    case 8:
                        team.send_note(ctx, "hello", task=task)
                    case 9:
                        sessions.end(ctx, "other")

    together(act)
    numbers = list(Event.objects.order_by("seq").values_list("seq", flat=True))
    assert numbers == list(range(1, sit().bus.last_seq + 1))
    for task in Task.objects.filter(status="doing"):
        assert task.events.filter(kind="task_claimed").latest("seq").session_id == task.claimed_by


def test_each_task_is_claimed_once(sit):
    for number in range(30):
        plans.add(sit(), TaskPlan(f"task {number}"))
    for name in NAMES:
        sit(name, "coder")

    def drain(name):
        while task := claims.claim_next(sit(name)):
            transitions.apply(sit(name), task, "done")

    together(drain)
    kinds = Counter(Event.objects.values_list("kind", flat=True))
    assert (kinds["task_claimed"], kinds["task_done"]) == (30, 30)
    assert Entry.objects.filter(task_uid__gt="").count() == 30
    assert context.find_session("session-1").pk == "session-1"
