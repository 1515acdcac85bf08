"""The installed command, killed at every step, and run twice at once."""

import os
import shutil
import signal
from itertools import count

import pytest

from bus.models import Event, Task
from tests.bus.fleet.merging.shop import CHECK, write
from tests.bus.fleet.test_shell import has_ended
from tests.world import wait_until

pytestmark = pytest.mark.slow

# Stands before git, and kills the queue as its Nth git command starts. That command still runs.
KILLER = """#!/bin/sh
until [ -s "$HOME/queue" ]; do sleep 0.01; done
echo >> "$HOME/calls"
if [ "$(wc -l < "$HOME/calls")" -eq "$KILL_AT" ]; then kill -9 "$(cat "$HOME/queue")"; fi
echo $$ >> "$HOME/gits"
exec {git} "$@"
"""


def is_killed_at(shop, step, code):
    home = shop.world.home
    write(home, dict.fromkeys(("calls", "gits", "queue"), ""))
    write(home, {"bin/git": KILLER.format(git=shutil.which("git"))})
    (home / "bin/git").chmod(0o755)
    env = {"PATH": f"{home}/bin:{os.environ['PATH']}", "KILL_AT": str(step)}
    env["AISQUARE_RESIDENT"] = "0"
    with shop.world.spawn("team", "merge", "--check", CHECK, env=env) as queue:
        write(home, {"queue": str(queue.pid)})
        queue.communicate()
    wait_until(lambda: all(map(has_ended, map(int, (home / "gits").read_text().split()))))
    assert queue.returncode in (code, -signal.SIGKILL)
    return queue.returncode != code


@pytest.mark.parametrize(("outcome", "first"), [("merged", 1), ("failed", 10), ("conflict", 10)])
def test_killed_at_any_step_it_loses_nothing_and_resumes(shop, outcome, first):
    """The steps before the tenth are the same for every outcome."""
    write(shop.repo, {"mine": "mine"})
    for step in count(first):
        task = shop.done({"bad" if outcome == "failed" else "app.txt": f"step {step}"})
        head = shop.commit({"app.txt": str(step)}) if outcome == "conflict" else shop.head()
        was_killed = is_killed_at(shop, step, code=0 if outcome == "merged" else 1)
        assert shop.git("status", "--porcelain") == "?? mine\n", step
        assert head in (shop.head(), outcome == "merged" and shop.head("main^"))

        shop.merge()
        assert [merge.state for merge in task.merges.all()] == [outcome], step
        assert shop.holds(task.code["commit"]) == (outcome == "merged")
        assert head == shop.head("main^" if outcome == "merged" else "main")
        assert task.events.filter(kind="task_reopened").count() == (outcome != "merged")
        assert shop.git("status", "--porcelain") == "?? mine\n"
        assert shop.is_tidy(), step
        if not was_killed:
            break
    assert step > first + 5


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_check_ends_with_its_queue(shop, how):
    pid = shop.world.home / "pid"
    check = f"sleep 600 & echo $! > {pid}; wait"
    with shop.world.spawn("team", "merge", "--watch", "--check", check) as queue:
        try:
            assert queue.stdout.readline().startswith(b"Merging into main")
            task = shop.done({"a": ""})
            wait_until(lambda: pid.exists() and pid.read_text())
        finally:
            queue.send_signal(how)
    wait_until(lambda: has_ended(int(pid.read_text())))
    assert shop.states() == {task: "merged"}
    assert shop.is_tidy()


def test_two_queues_at_once_merge_each_task_once(shop):
    for name in "abc":
        shop.done({name: ""})
    queues = [shop.world.spawn("team", "merge", "--check", CHECK) for _ in range(2)]
    for queue in queues:
        said = queue.communicate()[1]
        assert queue.returncode == 0 or b"A merge queue is running" in said
    assert shop.git("rev-list", "--merges", "--count", "main") == "3\n"
    assert not Task.objects.exclude(status="done").exists()
    assert not Event.objects.filter(kind="note").exists()
