"""The merge queue on a bus that a team server holds."""

import pytest

from bus import attempts
from bus.distill import recipes
from bus.models import Event

pytestmark = pytest.mark.machines


def finish(home, title, name):
    task = home.add_task(title)
    home.git("switch", "-qc", name)
    home.run("task", "claim", task)
    (home.repo / name).write_text(title)
    home.git("add", name)
    home.git("commit", "-qm", title)
    home.run("task", "done", task)
    home.git("switch", "-q", "main")
    return task


def test_a_teammates_code_is_merged_once_it_is_here_and_approved(team):
    ana, bob = team.home("ana"), team.home("bob")
    mine, theirs = finish(ana, "Break it", "bad"), finish(bob, "Add refunds", "refunds")

    def merge(code=0):
        merges = ana.json("team", "merge", "--check", "test ! -e bad", code=code)["merges"]
        return {one["task_id"]: (one["state"], one["reason"]) for one in merges}

    first = merge(code=1)
    assert (first[mine][0], bob.task(mine)["status"]) == ("failed", "todo")
    assert first[theirs][1].endswith("is not here. Fetch refunds.")
    assert "user reopened" not in ana.run("team", "log").stdout
    with bob.opened():
        reopening = Event.objects.get(kind="task_reopened")
    assert not recipes.is_durable(reopening)
    assert attempts.counts_as(reopening.kind, reopening.surface) in attempts.PAUSES

    ana.git("fetch", "-q", bob.repo, "refunds")
    assert merge()[theirs][0] == "unapproved"
    ana.run("team", "approve", theirs)
    assert merge() == {theirs: ("merged", None)}
    assert (ana.repo / "refunds").exists()
