"""The supervisor's decisions, a tick at a time, with a real tmux and stand-in clients."""

import json
import os
import shlex
import signal
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from bus.fleet.merging import selectors
from bus.fleet.models import Fleet, FleetAgent
from bus.fleet.teams import services, supervisor
from bus.fleet.teams.plans import TeamOptions
from bus.models import Task
from tests.bus.fleet import standin
from tests.bus.fleet.standin import runs
from tests.world import inside, wait_until

pytestmark = pytest.mark.slow


class Team:
    """A team with one coder, whose supervisor acts only when the test lets it."""

    def __init__(self, world, ctx, **options):
        self.world = world
        services.start(
            ctx, TeamOptions(coders=1, **options), ["sh", "-c", "sleep 600"], lambda _: None
        )
        FleetAgent.objects.exclude(role="coder").update(state="exited")
        self.log = []
        self.supervisor = supervisor.Supervisor(Fleet.objects.get(), [], self.log.append)

    @property
    def coder(self):
        return FleetAgent.objects.get(role="coder")

    def until(self, condition):
        return wait_until(lambda: self.supervisor.tick() and condition(), seconds=90, every=0.1)

    def run(self, number):
        return self.until(lambda: runs(self.world, "coder-1")[number - 1 :])[0]

    def do(self, run, *words, **options):
        return self.world.json(*words, env=inside(run["session"]), cwd=run["cwd"], **options)

    def write_transcript(self, run, message, **more):
        row = {
            "type": "assistant",
            "sessionId": run["session"],
            "uuid": os.urandom(4).hex(),
            **more,
        }
        row |= {"timestamp": timezone.now().isoformat(), "message": message}
        with open(self.world.home / f"{run['session']}.jsonl", "a") as transcript:
            transcript.write(json.dumps(row) + "\n")

    def calls(self):
        sessions = self.world.json("board")["sessions"]
        return {one["label"]: one["focus"] for one in sessions if one["state"] == "attention"}


@pytest.fixture
def start(store, sit, monkeypatch):
    store.start_resident()
    standin.install(store)
    monkeypatch.setenv("PATH", store.env["PATH"])
    yield lambda **options: Team(store, sit(), **options)
    services.stop(sit())


def test_restarts_wait_longer_each_time_and_then_end(store, start):
    team, waits = start(), []
    first, task = team.run(1), store.add_task("Wire auth")
    team.do(first, "task", "claim", task)
    (store.home / "coder-1.broken").touch()
    os.kill(first["pid"], signal.SIGKILL)
    for restart in range(1, 6):
        team.until(lambda: team.coder.restarts == restart)  # noqa: B023
        waits.append(team.coder.trouble.split()[-2])
        assert store.json("task", "next") is None
        FleetAgent.objects.update(due_at=timezone.now())
    team.until(lambda: team.coder.state == "failed")
    assert waits == ["2", "4", "8", "16", "32"] and len(runs(store, "coder-1")) == 6
    assert "No such model" in team.calls()["coder-1"]
    assert store.json("task", "next")["id"] == task


def test_an_agent_whose_worktree_is_gone_starts_nowhere_else(store, start):
    team = start()
    store.git("worktree", "remove", team.coder.folder)
    team.until(lambda: team.coder.state == "failed")
    assert not runs(store, "coder-1") and "worktree is gone" in team.calls()["coder-1"]


def test_each_task_has_a_branch_from_the_target(store, start):
    team = start()
    run, first, second = team.run(1), store.add_task("First"), store.add_task("Second")
    for task, name in ((first, "first"), (second, "second")):
        store.git("commit", "--allow-empty", "-m", f"Before {name}")
        team.do(run, "task", "claim", task)
        open(f"{run['cwd']}/{name}", "w").close()
        store.git("add", name, cwd=run["cwd"])
        store.git("commit", "-m", name, cwd=run["cwd"])
        team.do(run, "task", "claim", task)
        assert store.git("log", "-2", "--format=%s", cwd=run["cwd"]) == f"{name}\nBefore {name}\n"
        team.do(run, "task", "review", task)
    assert sorted(os.listdir(run["cwd"])) == [".git", "second"]
    store.run("task", "reopen", first, "--reason", "Again")
    team.do(run, "task", "claim", first)
    assert sorted(os.listdir(run["cwd"])) == [".git", "first"]


def test_a_task_has_the_targets_latest_code_and_none_of_it_as_its_own(store, start):
    store.git("branch", "dev")
    store.git("worktree", "add", dev := store.home / "dev", "dev")
    team = start(into="dev")
    run, task = team.run(1), store.add_task("Refunds")
    top = Path(run["cwd"])

    def commit(folder, name):
        (folder / name).write_text(name)
        store.git("add", name, cwd=folder)
        store.git("commit", "-m", name, cwd=folder)

    team.do(run, "task", "claim", task)
    commit(top, "work")
    commit(dev, "persons")
    store.git("rebase", "dev", cwd=top)
    assert team.do(run, "task", "done", task)["code"]["files"] == ["work"]

    store.git("merge", store.git("rev-parse", "HEAD", cwd=top).strip(), cwd=dev)
    commit(dev, "later")
    (top / "__pycache__").mkdir()
    (top / "__pycache__/work.pyc").touch()
    store.run("task", "reopen", task, "--reason", "Again")
    team.do(run, "task", "claim", task)
    assert (top / "later").exists()
    assert team.do(run, "task", "review", task)["code"]["files"] == ["work"]
    store.run("task", "reopen", task, "--reason", "Nothing changed")
    team.do(run, "task", "claim", task)
    commit(top, "more")
    assert team.do(run, "task", "done", task)["code"]["files"] == ["more"]


def test_a_team_whose_target_was_renamed_calls_the_person_and_is_cleaned_up(store, start, sit):
    team = start()
    store.git("branch", "-m", "trunk")
    assert "main is gone" in team.until(team.calls)["target"]
    assert "main is gone" in store.run("doctor", code=None).stdout
    assert services.stop(sit())[1].kept == {}


def test_a_team_in_a_second_clone_shows_its_unmerged_tasks_and_outlasts_its_checkout(store, sit):
    store.git("clone", store.repo, clone := store.home / "clone")
    store.git("worktree", "add", "--detach", folder := store.home / "coder-1", cwd=clone)
    store.git("commit", "--allow-empty", "-m", "Work", cwd=folder)
    commit = store.git("rev-parse", "HEAD", cwd=folder).strip()
    task = Task.objects.get(uid=store.add_task("Refunds"))
    code = {"commit": commit, "files": {"a": ""}, "uncommitted": False}
    Task.objects.update(status="done", code=code)
    fleet = Fleet(bus=task.bus, root=str(clone), into="main", timeout=1).with_new_id()
    fleet.save()
    assert selectors.unmerged(task.bus) == {task.pk: ""}

    store.git("merge", commit, cwd=clone)
    fleet.root = str(store.home / "removed")
    FleetAgent(fleet=fleet, name="coder-1", role="coder", folder=str(folder)).with_new_id().save()
    assert services.clean_up([fleet]).removed == [str(folder)]


def test_the_token_budget_stops_new_tasks_until_it_is_raised(store, start, sit):
    team = start(max_tokens=1_000)
    run, held, new = team.run(1), store.add_task("Held"), store.add_task("New")
    team.do(run, "task", "claim", held)
    team.write_transcript(run, {"id": "m1", "usage": {"input_tokens": 900, "output_tokens": 100}})
    team.until(lambda: Fleet.objects.get().tokens)
    assert "--max-tokens is 1,000" in team.calls()["tokens"]
    team.do(run, "task", "review", held)
    assert "--max-tokens" in team.do(run, "task", "next", "--claim", code=1)["message"]
    assert "--max-tokens" in team.do(run, "task", "claim", new, code=1)["message"]
    assert store.hook("stop", run["session"], cwd=run["cwd"]) == ""

    services.start(sit(), TeamOptions(max_tokens=2_000), [], lambda _: None)
    team.until(lambda: not team.calls())
    assert "New" in store.hook("stop", run["session"], cwd=run["cwd"])


def test_the_queue_starts_again_with_a_new_setup_and_time_limit(store, start, sit):
    team, log = start(check="make test", setup="sleep 600", timeout=1), store.home / "queues"
    team.supervisor.program = ["sh", "-c", f'echo "$*" >> {shlex.quote(str(log))}; sleep 600']
    team.until(lambda: log.exists() and "ran out of time" in team.coder.trouble)
    services.start(sit(), TeamOptions(setup="true", timeout=7_200), [], lambda _: None)
    team.until(lambda: log.read_text().count("\n") == 2)
    assert log.read_text().endswith("--check=make test --setup=true --timeout=7200\n")


@pytest.mark.parametrize(
    ("fallback", "later", "heir"),
    [([], [], "claude"), (["codex"], [], "codex"), ([], ["codex"], "codex")],
)
def test_at_a_usage_limit_the_work_waits_or_passes_on(store, start, fallback, later, heir):
    team = start(fallback=fallback)
    run, task = team.run(1), store.add_task("Wire auth")
    team.do(run, "task", "claim", task)
    reset = timezone.now().replace(microsecond=0) + timedelta(days=3)
    said = [{"type": "text", "text": f"Claude AI usage limit reached|{reset.timestamp():.0f}"}]
    team.write_transcript(run, {"content": said}, isApiErrorMessage=True, error="rate_limit")
    team.until(lambda: team.coder.state == "limited")
    if not fallback:
        assert abs(team.coder.due_at - reset) < timedelta(minutes=1)
        assert f"resumes on {team.coder.due_at:%Y-%m-%d} at" in team.coder.trouble
        team.coder.fleet.bus.tasks.update(claim_expires_at=timezone.now())
        team.supervisor.tick()
        assert store.json("task", "next") is None and team.coder.state == "limited"
    if later:
        Fleet.objects.update(fallback=later)
    elif not fallback:
        FleetAgent.objects.update(due_at=timezone.now())
    second = team.run(2)
    assert (second["client"], second["cwd"], team.coder.restarts) == (heir, run["cwd"], 0)
    assert "doing: Wire auth" in second["briefing"] and "Carry on" in second["words"][-1]


def test_gemini_is_started_with_a_prompt_only_when_it_has_work(store, start):
    team = start(agents=["coder=gemini"])
    assert team.run(1)["words"] == []
    for _ in range(5):
        team.supervisor.tick()
    assert len(runs(store, "coder-1")) == 1
    task = store.add_task("Wire auth")
    flag, prompt = team.run(2)["words"]
    assert flag == "-i" and f"aisquare task claim {task[-8:]}" in prompt
    for _ in range(5):
        team.supervisor.tick()
    assert len(runs(store, "coder-1")) == 2
    assert team.coder.restarts == 0 and not store.json("log")
