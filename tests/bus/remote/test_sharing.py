"""Sessions on different machines at one bus."""

import json
import subprocess
import sys
from datetime import timedelta

import pytest
from django.utils import timezone

from bus import tools
from bus.distill import batches
from bus.models import Event, Session, Task
from bus.remote.client import exchange
from memory.core import transport
from memory.core.errors import AisquareError
from memory.models import Entry
from tests.world import inside

pytestmark = pytest.mark.machines


def test_a_task_goes_round_three_homes_with_its_feedback(team, ids):
    planner, coder, runner = ids[:3]
    ana, bob, cy = map(team.home, ("ana", "bob", "cy"))
    ana.start(planner, "planner")
    bob.start(coder, "coder")
    assert f"bob's {coder[:8]} coder" in cy.start(runner, "runner")

    task = ana.json("task", "add", "Wire auth", "--role", "coder", env=inside(planner))["id"]
    assert f"ana's agent {planner[:8]} planner added" in bob.prompt(coder)
    assert bob.json("task", "next", "--claim", env=inside(coder))["id"] == task
    bob.edit_file(coder, "auth.py")
    bob.run("task", "review", task, "--note", "Try a login", env=inside(coder))
    taken = cy.json("task", "next", "--status", "review", "--claim", env=inside(runner))
    assert "Try a login" in taken["feedback"][0]["payload"]["text"]
    assert taken["files"] == ["auth.py"]
    cy.run("task", "reopen", task, "--reason", "Login returns 500", env=inside(runner))
    assert "Login returns 500" in bob.prompt(coder)
    assert "Login returns 500" not in bob.prompt(coder)
    bob.run("task", "claim", task, env=inside(coder))
    bob.run("task", "review", task, env=inside(coder))
    cy.run("task", "done", task, env=inside(runner))

    logs = [home.json("team", "log") for home in (ana, bob, cy, team.owner)]
    assert len({tuple(event["payload"]["id"] for event in log) for log in logs}) == 1
    assert ana.task(task)["status"] == "done"


def test_a_race_of_claims_from_two_homes_has_one_winner(team, ids):
    homes = [team.home("ana"), team.home("ana"), team.home("bob")]
    task = homes[0].add_task("Wire auth")
    racers = [(homes[0], {}), (homes[1], {}), (homes[2], inside(ids[0]))]
    cold = {"AISQUARE_RESIDENT": "0"}
    running = [home.spawn("--json", "task", "claim", task, env=env | cold) for home, env in racers]
    answers = [json.loads(process.communicate(timeout=120)[0]) for process in running]
    assert sorted(answer.get("error", "") for answer in answers) == ["", "claim_lost", "claim_lost"]
    home, env = next(racer for racer, got in zip(racers, answers, strict=True) if "id" in got)
    assert home.json("task", "claim", task, env=env)["status"] == "doing"


def test_a_write_whose_answer_was_lost_lands_once(team, monkeypatch):
    ana, call, lost = team.home("ana"), transport.call, []

    def lossy(login, method, path, *rest):
        answer = call(login, method, path, *rest)
        if path.endswith("/call") and not lost:
            lost.append(path)
            raise AisquareError(transport.AWAY, "Reset.")
        return answer

    monkeypatch.setattr(transport, "call", lossy)
    ana.run("note", "Ship on Friday")
    assert lost
    assert [e["payload"]["text"] for e in ana.json("team", "log")] == ["Ship on Friday"]


def test_a_write_whose_answer_is_not_understood_says_that_it_may_have_landed(team, monkeypatch):
    ana, call = team.home("ana"), transport.call

    def without_a_field(login, method, path, *rest):
        answer = call(login, method, path, *rest)
        if path.endswith("/call"):
            del answer["tasks"][0]["code"]
        return answer

    monkeypatch.setattr(transport, "call", without_a_field)
    told = ana.run("task", "add", "Wire auth", code=1).stderr
    assert "Upgrade aisquare" in told and "may have made the change" in told
    assert "Wire auth" in team.owner.run("task", "list").stdout


def test_presence_travels_but_no_folder_or_process(team, ids):
    ana, bob = team.home("ana"), team.home("bob")
    ana.start(ids[0], "coder", transcript_path=str(ana.home / "talk.jsonl"))
    ana.run("team", "focus", "coupons", env=inside(ids[0]))
    ana.hook("stop", ids[0])
    team.owner.start(ids[1], "planner", transcript_path=str(team.owner.home / "own.jsonl"))
    board = bob.json("board")
    seen = {session["id"]: session for session in board["sessions"]}
    assert [seen[ids[0]][key] for key in ("teammate", "focus", "state")] == [
        *("ana", "coupons", "waiting")
    ]
    assert "ana's claude-code" in bob.run("board").stdout
    assert not bob.files_holding(str(ana.home)) and not bob.files_holding(str(team.owner.home))
    assert not team.owner.files_holding(str(ana.home))


def test_claims_follow_clear_end_and_resume(team, ids):
    first, second = ids[:2]
    ana, bob = team.home("ana"), team.home("bob")
    ana.start(first, "coder")
    ana.run("task", "claim", task := bob.add_task("Wire auth"), env=inside(first))
    ana.hook("session-end", first, reason="clear")
    assert "You hold" in ana.start(second, "coder", source="clear")
    assert bob.task(task)["claimed_by"] == second
    ana.hook("session-end", second, reason="other")
    assert bob.task(task)["status"] == "todo"
    assert "You hold" in ana.start(second, "coder", source="resume")
    assert bob.task(task)["claimed_by"] == second


def test_a_dead_clients_claim_comes_back(team, ids):
    ana, bob = team.home("ana"), team.home("bob")
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as client:
        ana.start(ids[0], "coder", env={"CLAUDE_PID": str(client.pid)})
        ana.run("task", "claim", task := bob.add_task("Wire auth"), env=inside(ids[0]))
        client.kill()
    assert bob.task(task)["status"] == "doing"
    ana.run("task", "list")
    assert "until its client died" in bob.task(task)["history"][-1]["payload"]["text"]


def test_a_lease_is_judged_by_the_servers_clock_and_renewed_by_hooks(team, ids, monkeypatch):
    ana, bob, now = team.home("ana"), team.home("bob"), timezone.now
    task, short = bob.add_task("Wire auth"), {"AISQUARE_TEAM_LEASE_MIN": "5"}

    def minutes_left():
        with team.owner.opened():
            return (Task.objects.get(uid=task).claim_expires_at - now()) / timedelta(minutes=1)

    monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(days=2))
    ana.start(ids[0], "coder", env=short)
    ana.run("task", "claim", task, env=inside(ids[0]) | short)
    assert 4 < minutes_left() <= 5
    assert f"held by {ids[0][:8]}" in bob.run("task", "list").stdout
    assert bob.error("task", "claim", task) == "claim_lost"
    ana.prompt(ids[0])
    assert 119 < minutes_left() <= 120


def test_an_edit_on_another_machine_is_warned_of(team, ids):
    ana, bob = team.home("ana"), team.home("bob")
    ana.start(ids[0], "coder")
    ana.edit_file(ids[0], "cart.py")
    bob.start(ids[1], "coder")
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(bob.repo / "cart.py")}}
    said = bob.hook("pre-tool-use", ids[1], **edit)
    assert "ana's" in said and "on another machine" in said
    bob.prompt(ids[1])
    assert bob.hook("pre-tool-use", ids[1], **edit) == ""


def test_a_question_is_answered_from_another_machine(team, ids):
    laptop, desktop = team.home("ana"), team.home("ana")
    laptop.start(ids[0], "coder")
    ask = ("note", "Which database?", "--kind", "question", "--to", "human")

    def state():
        return [home.json("board")["sessions"][0]["state"] for home in (laptop, desktop)]

    laptop.run(*ask, env=inside(ids[0]))
    assert state() == ["attention"] * 2
    desktop.run("note", "PostgreSQL", "--to", ids[0][:8])
    assert "attention" not in state()
    laptop.run(*ask, env=inside(ids[0]))
    assert f"to {ids[0][:8]} in answer to “Which database?”: PostgreSQL" in laptop.prompt(ids[0])
    assert "attention" not in state()


def test_what_was_asked_or_edited_offline_outlasts_connecting(team, ids):
    ana, bob = team.home("ana"), team.home("bob")
    task = ana.add_task("Wire auth")
    ana.start(ids[0], "coder")
    team.disconnect(ana)
    for question in ("Which database?", "Which port?"):
        ana.run("note", question, "--kind", "question", "--to", "human", env=inside(ids[0]))
    ana.run("note", "PostgreSQL", "--to", ids[0][:8])
    ana.run("task", "edit", task, "--detail", "Use JWT")
    bob.run("task", "edit", task, "--detail", "Use cookies")
    team.home("ana", ana)
    for home in (ana, bob):
        [asker] = home.json("board")["sessions"]
        assert [one["payload"]["text"] for one in asker["questions"]] == ["Which port?"]
        shown = home.run("task", "show", task).stdout
        assert "Use cookies" in shown and "Use JWT" in shown


def test_only_the_server_distils_and_it_signs_with_the_authors_name(team):
    ana, bob = team.home("ana"), team.home("bob")
    ana.run("note", "Coupons expire at midnight", "--kind", "decision")
    assert bob.json("team", "distill")["distilled"] == 0
    assert [found["author"] for found in bob.json("recall", "coupons")["results"]] == ["ana"]
    with team.owner.opened():
        list(batches.distil(team.project))
        entry = Entry.objects.get(project=team.project)
        assert (entry.author, entry.teammate, entry.owner.username) == ("ana",) * 3


def test_a_policy_still_refuses_a_tool_call(team, ids):
    ana = team.home("ana")
    ana.start(ids[0], "coder")
    ana.run("rule", "add", "Generated; edit the spec", "--on-path", "gen/**", "--block")
    ana.run("enforce", "enable")
    call = {"tool_name": "Edit", "tool_input": {"file_path": str(ana.repo / "gen/api.py")}}
    payload = json.dumps({"session_id": ids[0], "cwd": str(ana.repo), **call})
    assert '"deny"' in ana.run("hook", "pre-tool-use", stdin=payload).stdout


def test_finished_work_goes_into_the_history_of_the_user_who_did_it(team, ids):
    ana, bob = team.home("ana"), team.home("bob")
    ana.start(ids[0], "coder", env={"AISQUARE_NAME": "ripley"})
    ana.run("task", "claim", task := ana.add_task("Wire auth"), env=inside(ids[0]))
    ana.run("task", "review", task, "--note", "With JWT", env=inside(ids[0]))
    bob.run("task", "done", task, env=inside(ids[1]))
    with team.owner.opened():
        assert Entry.objects.get(task_uid=task, kind="history").owner.username == "ana"
    assert bob.json("task", "reopen", task, "--reason", "It fails")["status"] == "todo"


def test_a_local_mcp_caller_works_on_the_servers_bus(team, monkeypatch):
    ana, bob = team.home("ana"), team.home("bob")
    task = bob.add_task("Wire auth")
    monkeypatch.chdir(ana.repo)
    with ana.opened():
        assert "held by mcp:remote," in tools.task_update(task, "claim", "On it")
    assert bob.task(task)["claimed_by"].startswith("mcp:remote~ana~")
    assert bob.json("team", "log")[-1]["payload"]["text"] == "On it"


def test_a_hub_decides_whether_the_bus_is_online(team, ids):
    ana, bob = team.home("ana"), team.home("bob")
    private, hub = ana.new_repo("secret-plans"), {"AISQUARE_TEAM_HUB": str(ana.repo)}
    ana.start(ids[0], "coder", cwd=private, env=hub)
    ana.run("task", "add", "Wire auth", cwd=private, env=hub)
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(private / "merger.md")}}
    ana.hook("post-tool-use", ids[0], cwd=private, env=hub, **edit)
    ana.run("task", "add", "Stays here", cwd=private)
    ana.run("task", "list")
    assert [task["title"] for task in bob.json("task", "list")] == ["Wire auth"]
    assert not team.owner.files_holding("merger") and not team.owner.files_holding("secret-plans")


@pytest.mark.slow
def test_a_long_history_arrives_in_pages(team):
    team.owner.run("team", "on")
    with team.owner.opened():
        tasks = Task.objects.bulk_create(
            Task(bus_id=team.project, title=f"Task {n}").with_new_id() for n in range(510)
        )
        tasks[-1].needs.add(tasks[0])
    listed = team.home("ana").json("task", "list")
    assert [task["id"] for task in listed] == [task.uid for task in tasks]
    assert listed[-1]["needs"] == [tasks[0].uid]


def test_a_reply_that_was_overtaken_changes_nothing(team, ids, monkeypatch):
    ana, take, taken = team.home("ana"), exchange.save_reply, []
    monkeypatch.setattr(exchange, "save_reply", lambda *args: taken.append(args) or take(*args))
    task = ana.add_task("Wire auth")
    ana.run("task", "claim", task, env=inside(ids[0]))
    with ana.opened():
        for late in taken[:-1]:
            take(*late)
        assert (Task.objects.get().status, Event.objects.count()) == ("doing", 2)
        assert not Session.objects.get().is_elsewhere


@pytest.mark.slow
def test_a_live_board_and_a_wait_follow_the_server(team, ids):
    laptop, desktop = team.home("ana"), team.home("ana")
    desktop.run("task", "add", "Plan it", "--role", "planner")
    cold = {"AISQUARE_RESIDENT": "0", "PYTHONUNBUFFERED": "1"}
    wait = ("task", "next", "--role", "coder", "--claim", "--wait", 120)
    with (
        laptop.spawn("board", "-w", env=cold) as board,
        laptop.spawn(*wait, env=cold | inside(ids[0])) as waiter,
    ):
        try:
            assert any(b"Plan it" in line for line in board.stdout)
            assert b"waiting" in waiter.stderr.readline()
            task = desktop.add_task("Wire auth")
            assert b"Wire auth" in waiter.communicate(timeout=120)[0]
            assert any(b"Wire auth" in line for line in board.stdout)
        finally:
            board.kill()
            waiter.kill()
    assert desktop.task(task)["claimed_by"] == ids[0]
