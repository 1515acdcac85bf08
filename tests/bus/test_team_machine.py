"""Seeded random histories of sessions, tasks, kills and clock jumps."""

import itertools
import random
import re
from collections import Counter
from contextlib import suppress
from datetime import timedelta

import pytest
from django.utils import timezone

from aisquare_site.agents.hooks.events import HookEvent
from aisquare_site.agents.hooks.handlers import HANDLERS
from bus import context, team
from bus.models import Task
from bus.presence import liveness
from bus.tasks import claims, plans, transitions
from bus.values import TaskPlan
from memory.core.errors import AisquareError
from memory.core.system import processes


class History:
    def __init__(self, seed, sit, folder, monkeypatch):
        self.dice, self.sit, self.folder = random.Random(seed), sit, folder
        self.numbers = itertools.count(1)
        self.now = timezone.now()
        # Session id to process id. A session with an odd one never tells us of its process.
        self.live, self.believed, self.owed, self.heard = {}, {}, {}, Counter()
        monkeypatch.setattr(timezone, "now", lambda: self.now)
        monkeypatch.setattr(processes, "_start_time", self.start_time)
        team.turn(sit(), on=True)

    def start_time(self, pid):
        return "1" if pid in self.live.values() and pid % 2 == 0 else None

    def hook(self, name, session, **fields):
        event = HookEvent(name, "claude-code", session, self.folder, **fields)
        said = HANDLERS[name](event)
        lines = said.partition("For you:\n")[2].splitlines()
        inbox = itertools.takewhile(lambda line: line.startswith("- "), lines)
        self.heard.update(re.findall(r"<(\d+)>", "".join(inbox)))
        return said

    def ctx(self, session=""):
        liveness.sweep(self.sit().bus)
        return context.of_session(context.known_session(session), "cli") if session else self.sit()

    def start(self, _=None, cause="startup", pid=None):
        session = f"s{next(self.numbers):04}"
        self.live[session] = pid or next(self.numbers) + self.dice.randint(0, 1) * 1001
        self.hook("session-start", session, cause=cause, client_pid=self.live[session])
        team.set_role(self.ctx(session), "coder")
        return session

    def add(self, session):
        earlier = list(Task.objects.values_list("uid", flat=True))
        needs = self.dice.sample(earlier, min(len(earlier), self.dice.randint(0, 1)))
        plans.add(self.ctx(session), TaskPlan(f"t{next(self.numbers)}", needs=needs))

    def claim(self, session):
        lapsed = {t.pk for t in Task.objects.all() if t.claimed_by and not t.live_holder()}
        task = claims.claim_next(self.ctx(session))
        if task:
            rival = self.believed.get(task.pk)
            if rival not in (None, session) and rival in self.live:
                assert task.pk in lapsed and self.start_time(self.live[rival]) is None
            self.believed[task.pk] = session
        return task

    def finish(self, session):
        for pk in [pk for pk, holder in self.believed.items() if holder == session]:
            verb = self.dice.choice(["done", "release"])
            transitions.apply(self.ctx(session), Task.objects.get(pk=pk), verb)
            del self.believed[pk]

    def meddle(self, session):
        others = [pk for pk, holder in self.believed.items() if holder != session]
        for task in Task.objects.filter(pk__in=others[:1], status="doing"):
            with suppress(AisquareError):
                transitions.apply(self.ctx(session), task, "done")
                pytest.fail("A session finished a task that another held.")

    def message(self, session):
        for _ in range(self.dice.choice([1, 1, 8])):
            number = str(next(self.numbers))
            self.owed[number] = self.live[session]
            team.send_note(self.ctx(), f"<{number}> " + "x" * self.dice.randint(0, 700), to=session)

    def listen(self, session):
        name = self.dice.choice(["user-prompt-submit", "post-tool-use", "stop", "session-start"])
        self.hook(name, session, cause="compact", client_pid=self.live[session])

    def clear(self, session):
        self.hook("session-end", session, cause="clear")
        successor = self.start(cause="clear", pid=self.live.pop(session))
        self.believed = {pk: successor if s == session else s for pk, s in self.believed.items()}

    def kill(self, session):
        del self.live[session]

    def jump(self, _):
        self.now += timedelta(minutes=self.dice.choice([1, 30, 200, 5000]))

    def step(self):
        while len(self.live) < 3:
            self.start()
        moves = [self.add, self.claim, self.message, self.listen] * 3
        moves += [self.finish, self.meddle, self.clear, self.kill, self.jump]
        self.now += timedelta(seconds=1)
        self.dice.choice(moves)(self.dice.choice(list(self.live)))


@pytest.mark.parametrize(
    "seed",
    [
        0,
        pytest.param(1, marks=pytest.mark.thorough),
        *(pytest.param(seed, marks=pytest.mark.slow) for seed in (2, 3)),
    ],
)
def test_no_double_claim_no_lost_task_and_no_lost_message(store, sit, monkeypatch, seed):
    history = History(seed, sit, store.repo, monkeypatch)
    for _ in range(200):
        history.step()

    for session in list(history.live):
        while history.hook("user-prompt-submit", session):
            pass
    alive = set(history.live.values())
    owed = [number for number, pid in history.owed.items() if pid in alive]
    assert [history.heard[number] for number in owed] == [1] * len(owed)

    history.live.clear()
    history.now += timedelta(hours=3)
    last = history.start()
    while task := history.claim(last):
        transitions.apply(history.ctx(last), task, "done")
    assert set(Task.objects.values_list("status", flat=True)) == {"done"}
