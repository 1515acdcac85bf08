"""Seeded histories of tasks, a person and the queue, on a real repository."""

import random

import pytest

from bus.fleet.merging import selectors, services
from bus.models import Task
from tests.bus.fleet.merging.shop import write

NAMES = ("app.txt", "left", "right", "bad", "a", "b", "c/d")


def passes(files):
    return "bad" not in files and not {"left", "right"} <= files


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 9))]
)
def test_the_target_only_gains_checked_and_allowed_work(shop, seed):
    chance, review, own, handed_in = random.Random(seed), seed % 2 == 1, {shop.head()}, []

    def change():
        return {chance.choice(NAMES): str(chance.random())}

    def commit():
        own.add(shop.commit({"notes": str(chance.random())}))

    for _ in range(4):
        for _ in range(3):
            tasks = list(Task.objects.order_by("pk"))
            reopened = [task for task in tasks if task.status == "todo"]
            task = chance.choice(reopened) if reopened and chance.random() < 0.5 else None
            task = task or shop.add(chance.sample(tasks, chance.random() < 0.4 and bool(tasks)))
            on = chance.choice(tasks) if tasks and chance.random() < 0.3 else "main"
            shop.hand_in(task, change(), on, chance.choice(["done"] * 4 + ["review"]))
            handed_in.append(task.code["commit"])
            if review and chance.random() < 0.8:
                services.approve(shop.sit(), task, task.code["commit"])
        draft = change() if chance.random() < 0.5 else {}
        write(shop.repo, draft)
        dirt, before = shop.git("status", "--porcelain", "-uall"), shop.head()

        merges = shop.merge(report=shop.during_check(commit), review=review)

        assert shop.holds(before)
        assert shop.git("status", "--porcelain", "-uall") == dirt
        assert all((shop.repo / name).read_text() == text for name, text in draft.items())
        landed = set(shop.git("rev-list", "main").split())
        for task in Task.objects.all():
            merge = merges.get(task)
            if task.code["commit"] in landed:
                assert task.status == "done"
                assert selectors.is_approved(task) or not review
                assert all(selectors.current(need).state == "merged" for need in task.needs.all())
            elif task.status == "done":
                assert merge.state in selectors.WAITS
                assert merge.reason
            elif merge:
                assert (task.status, merge.state) in (("todo", "conflict"), ("todo", "failed"))
        shop.git("reset", "-q", "--hard")
        shop.git("clean", "-qfd")

    pointed_at = shop.git("reflog", "--format=%H", "main").split()
    assert pointed_at == shop.git("rev-list", "--first-parent", "main").split()
    assert all(passes(shop.files(commit)) for commit in pointed_at)
    assert own <= set(pointed_at)
    assert set(handed_in) <= set(shop.git("rev-list", "--all").split())
    assert shop.is_tidy()
