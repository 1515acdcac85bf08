"""A task's code on a shared bus, where the runner's machine does not have it yet."""

import pytest

from tests.bus.code.crew import Agent

pytestmark = pytest.mark.machines


def test_code_on_another_machine_must_be_fetched_before_it_is_proved(team, ids):
    ana, bob = team.home("ana"), team.home("bob")
    coder = Agent.in_worktree(ana, ids[0], "coder", "w1")
    runner = Agent.in_worktree(bob, ids[1], "runner", "w2")
    task = coder.begin()
    coder.sh("echo work > app.py")
    assert coder.refusal("review", task).startswith("uncommitted_work")
    commit = coder.commit({})
    assert f"git push origin {commit}:" in coder.told("review", task)
    codes = [home.task(task)["code"] for home in (ana, bob, team.owner)]
    assert [(code["commit"], code["checkout"]) for code in codes] == [
        (commit, str(coder.top)),
        (commit, None),
        (commit, None),
    ]
    bob.run("task", "approve", task)
    [step] = runner.task("claim", task)["steps"]
    assert step["command"] == f"git fetch --all && git switch --detach {commit}"
    assert "another machine" in runner.check() and step["command"] in runner.refusal("done", task)
    runner.sh(f"git fetch -q {ana.repo} w1 && git switch -q --detach {commit}")
    assert runner.check() == ""
    runner.sh("echo broken > app.py")
    assert "has changed since it passed" in runner.refusal("done", task)
    runner.sh("git checkout -q app.py")
    assert runner.task("done", task)["proof"]["commit"] == commit
