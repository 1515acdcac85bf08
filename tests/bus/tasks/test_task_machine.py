"""Seeded random walks over the verbs, held against the table in docs/team.md."""

import random
from datetime import timedelta

import pytest
from django.utils import timezone

from bus.models import Event, Task
from bus.tasks import claims, plans, transitions
from bus.values import TaskPlan
from memory.core.errors import AisquareError

TARGETS = {"review": "review", "done": "done", "reopen": "todo", "block": "blocked"}
TARGETS |= {"drop": "dropped", "release": "todo", "claim": "doing"}


def is_allowed(verb, task, me, needs_done):
    mine, free = task.claimed_by == me, not task.live_holder()
    return {
        "claim": task.status not in ("done", "dropped")
        and (mine or (free and (needs_done or task.status == "review"))),
        "review": task.status == "doing" and mine,
        "done": (task.status == "doing" and mine) or (task.status == "review" and (mine or free)),
        "reopen": mine if task.status == "doing" else task.status != "todo",
        "block": task.status not in ("done", "dropped") and (mine or free),
        "drop": task.status not in ("done", "dropped") and (mine or free),
        "release": mine,
    }[verb]


@pytest.mark.parametrize("seed", range(3))
def test_only_allowed_moves_happen_and_each_has_its_event(sit, seed):
    dice, names = random.Random(seed), ["one", "two", "three"]
    first = plans.add(sit(), TaskPlan("first")).task
    second = plans.add(sit(), TaskPlan("second", needs=[first.uid])).task
    for _ in range(150):
        me, verb = dice.choice(names), dice.choice([*TARGETS, "claim", "claim"])
        if dice.random() < 0.15:
            past = timezone.now() - timedelta(seconds=1)
            Task.objects.exclude(claimed_by="").update(claim_expires_at=past)
        task = Task.objects.get(pk=dice.choice([first, second]).pk)
        ctx, events = sit(me), Event.objects.count()
        expected = is_allowed(verb, task, me, not task.waits_for())
        try:
            if verb == "claim":
                after = claims.claim(ctx, task)
            else:
                after = transitions.apply(ctx, task, verb, "because")
        except AisquareError:
            assert not expected
            assert Event.objects.count() == events
            continue
        assert expected
        stays = task.status == "review" and verb in ("claim", "release")
        assert after.status == ("review" if stays else TARGETS[verb]) or after.blocked_by_drop
        assert after.claimed_by == (me if verb == "claim" else "")
        assert Event.objects.count() > events or task.claimed_by == after.claimed_by == me
    numbers = list(Event.objects.order_by("pk").values_list("seq", flat=True))
    assert numbers == list(range(1, len(numbers) + 1))
