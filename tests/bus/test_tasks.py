import time
from datetime import timedelta

import pytest
from django.db.models import F

from bus.models import Task
from tests.world import CODER, OTHER_CODER, PLANNER, RUNNER, inside

BRIEF_LEASE = {"AISQUARE_TEAM_LEASE_MIN": "0.0001"}


@pytest.fixture
def team(world):
    world.start_team()
    return world


def do(team, session, *words, **options):
    env = inside(session) | options.pop("env", {})
    return team.json("task", *words, env=env, **options)


def refusal(team, session, *words):
    return do(team, session, *words, code=1)["error"]


def test_work_goes_round_and_feedback_reaches_the_next_claimer(team):
    task = do(team, PLANNER, "add", "Wire auth", "--role", "coder", "--detail", "Use JWT")
    assert (task["key"], task["created_by"]) == ("wire-auth", PLANNER)
    assert do(team, RUNNER, "next", "--role", "runner") is None
    assert do(team, CODER, "next", "--role", "coder", "--claim")["claimed_by"] == CODER
    do(team, CODER, "review", task["id"], "--note", "run the auth tests")
    review = team.run("task", "next", "--status", "review", "--claim", env=inside(RUNNER)).stdout
    assert "run the auth tests" in review
    assert refusal(team, CODER, "done", task["id"]) == "claim_lost"
    do(team, RUNNER, "reopen", task["id"], "--reason", "login gives 500")
    assert "login gives 500" in team.prompt(CODER)
    handed = team.run("task", "claim", task["id"][-6:], "--as", OTHER_CODER[:4]).stdout
    assert all(words in handed for words in ("Use JWT", "run the auth tests", "login gives 500"))
    assert do(team, OTHER_CODER, "done", task["id"])["status"] == "done"
    kinds = [event["kind"][10:] for event in team.json("task", "show", task["id"])["history"]]
    assert kinds == ["added", "claimed", "review", "claimed", "reopened", "claimed", "done"]


def test_holders_are_checked_and_an_override_is_logged(team):
    task = team.add_task("Guarded")
    assert refusal(team, CODER, "done", task) == "invalid_state"
    do(team, CODER, "claim", task)
    for words in (["claim"], ["done"], ["review"], ["drop"], ["block", "--reason", "x"]):
        assert refusal(team, OTHER_CODER, *words, task) == "claim_lost"
    assert team.error("task", "claim", task) == "claim_lost"
    do(team, OTHER_CODER, "release", task, "--force")
    assert team.json("team", "log")[-1]["payload"]["forced"]
    assert "(forced)" in team.prompt(CODER)
    assert team.json("task", "done", task)["status"] == "done"


def test_a_dead_holders_task_comes_back_and_its_done_then_fails(team):
    task = team.add_task("Abandoned")
    do(team, CODER, "claim", task, env=BRIEF_LEASE)
    time.sleep(0.02)
    assert do(team, OTHER_CODER, "next", "--claim")["id"] == task
    assert refusal(team, CODER, "done", task) == "claim_lost"


def test_a_sign_of_life_renews_the_lease(team):
    do(team, CODER, "claim", team.add_task("Long"), env=BRIEF_LEASE)
    team.hook("stop", CODER)
    assert do(team, OTHER_CODER, "next") is None


def test_needs_hold_a_task_back_and_a_drop_blocks_it_with_the_reason(team):
    first = team.add_task("First")
    second = team.add_task("Second", "--needs", first, "--priority", "5")
    assert do(team, CODER, "next")["id"] == first
    assert refusal(team, CODER, "claim", second) == "invalid_state"
    team.run("task", "drop", first)
    blocked = team.json("task", "show", second)
    assert (blocked["status"], "dropped" in blocked["blocked_reason"]) == ("blocked", True)
    team.run("task", "reopen", first, "--reason", "needed after all")
    team.add_task("Third")
    team.run("task", "done", first)
    assert do(team, CODER, "next")["id"] == second


def test_edit_changes_fields_and_refuses_cycles(world):
    a = world.add_task("A")
    b = world.add_task("B", "--needs", a)
    c = world.add_task("C", "--needs", f"{a},{b}")
    for needs in (c, a, "nope"):
        assert (
            world.error("task", "edit", a, "--title", "lost", "--needs", needs) == "invalid_needs"
        )
    edited = world.json("task", "edit", c, "--needs", "", "--role", "qa", "--detail", "d")
    assert (edited["needs"], edited["role"], edited["detail"]) == ([], "qa", "d")
    assert [task["title"] for task in world.json("task", "list")] == ["A", "B", "C"]


def test_only_the_same_title_is_a_duplicate(world):
    titles = ["Support C++", "Support C#", "修复登录", "修复支付", "x" * 70 + "1", "x" * 70 + "2"]
    assert all(world.json("task", "add", title)["created"] for title in titles)
    assert not world.json("task", "add", " support  c++ ")["created"]
    assert world.json("task", "add", "Support C++", "--again")["created"]
    keyed = world.add_task("One name", "--key", "k")
    world.run("task", "drop", keyed)
    assert world.add_task("Another name", "--key", "k") == keyed


def test_last_months_title_is_a_new_task(store):
    old = store.add_task("Release")
    store.run("task", "done", old)
    assert store.add_task("Release") == old
    Task.objects.update(closed_at=F("closed_at") - timedelta(days=30))
    assert store.add_task("Release") != old


def test_twenty_sessions_race_and_one_wins(world):
    task = world.add_task("Contested")
    racers = [world.spawn("task", "claim", task, env=inside(f"racer-{n}")) for n in range(20)]
    said = [racer.communicate()[1].decode() for racer in racers]
    [winner] = [n for n, racer in enumerate(racers) if racer.returncode == 0]
    assert sum(f"racer-{winner} holds" in words for words in said) == 19
    assert do(world, f"racer-{winner}", "claim", task)["claimed_by"] == f"racer-{winner}"
    assert len(world.json("task", "show", task)["history"]) == 2


def test_a_status_change_and_an_edit_at_once_both_land(world):
    task = world.add_task("Busy")
    both = [world.spawn("task", "done", task), world.spawn("task", "edit", task, "--detail", "d")]
    assert [(process.communicate()[1], process.returncode) for process in both] == [(b"", 0)] * 2
    final = world.json("task", "show", task)
    assert (final["status"], final["detail"]) == ("done", "d")


def test_a_key_names_its_task_even_if_it_is_the_tail_of_another_id(world):
    tail = world.add_task("Wire auth")[-2:]
    keyed = world.add_task("Ship it", "--key", tail)
    assert world.json("task", "claim", tail)["id"] == keyed
    assert world.error("task", "show", "wire-auth") == "not_found"
