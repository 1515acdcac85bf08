"""What keeps a team going with no person passing messages."""

import json
import subprocess
import sys
import time

import pytest

from bus.models import Session
from tests.world import CODER, OTHER_CODER, PLANNER, RUNNER, inside, wait_until

ATTENDED = {"CLAUDE_CODE_SESSION_ATTENDED": "1"}


@pytest.fixture
def team(world):
    world.start_team()
    return world


def stop(world, session=CODER, **env):
    """What a stopping session is told to go on with."""
    stdin = json.dumps({"session_id": session})
    said = world.run("hook", "stop", stdin=stdin, env=env).stdout
    assert not said or json.loads(said)["hookSpecificOutput"]["hookEventName"] == "Stop"
    return said and json.loads(said)["hookSpecificOutput"]["additionalContext"]


def ran(world, command, session=CODER, **payload):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    return world.hook("post-tool-use", session, **call | payload)


def edit(world, hook, session, file):
    return world.hook(hook, session, tool_name="Edit", tool_input={"file_path": str(file)})


def session_of(world, session):
    return next(found for found in world.json("board")["sessions"] if found["id"] == session)


@pytest.fixture
def waiter(store):
    """Stops a session and starts its waiter, as the client does, and waits until that is armed."""
    started = []

    def start(session):
        def token():
            return Session.objects.get(pk=session).waiter

        assert stop(store, session) == ""
        before, process = token(), store.spawn("hook", "wait", env=ATTENDED)
        started.append(process)
        process.stdin.write(json.dumps({"session_id": session}).encode())
        process.stdin.close()
        wait_until(lambda: token() != before)
        return process

    store.start_team()
    yield start
    for process in started:
        with process:
            process.kill()


def test_mid_turn_a_session_hears_what_is_for_it_once(team):
    team.run("note", "general chatter")
    assert ran(team, "ls") == ""
    team.run("note", "stop now", "--to", CODER)
    assert ran(team, "ls", agent_id="a-subagent") == ""
    failure = {"session_id": CODER, "hook_event_name": "PostToolUseFailure"}
    said = json.loads(team.run("hook", "post-tool-use", stdin=json.dumps(failure)).stdout)
    assert said["hookSpecificOutput"]["hookEventName"] == "PostToolUseFailure"
    assert "stop now" in said["hookSpecificOutput"]["additionalContext"]
    assert ran(team, "ls") == ""
    later = team.prompt()
    assert "general chatter" in later and "stop now" not in later


def test_the_same_task_is_offered_twice_and_to_one_session_at_a_time(team):
    task = team.add_task("Wire auth")
    assert stop(team, PLANNER) == stop(team, RUNNER) == ""
    assert "Wire auth" in stop(team)
    assert stop(team, OTHER_CODER) == ""
    assert ["Wire auth" in stop(team) for _ in range(2)] == [True, False]
    assert "Wire auth" in stop(team, OTHER_CODER)
    team.run("task", "claim", task, "--as", OTHER_CODER)
    team.run("task", "review", task, "--as", OTHER_CODER)
    assert "ready for review" in stop(team, RUNNER)
    team.run("task", "reopen", task, "--reason", "It fails", "--as", RUNNER)
    assert stop(team) == ""
    assert ["Wire auth" in stop(team, OTHER_CODER) for _ in range(3)] == [True, True, False]
    assert "Wire auth" in stop(team)


def test_waking_has_a_budget_and_a_switch(team):
    team.add_task("Wire auth")
    assert stop(team, AISQUARE_WAKE="0") == ""
    team.run("config", "set", "wake.enabled", "false")
    assert stop(team) == ""
    team.run("config", "set", "wake.enabled", "true")
    team.run("config", "set", "wake.per_hour", "1")
    assert [bool(stop(team)) for _ in range(2)] == [True, False]
    coder = session_of(team, CODER)
    assert (coder["wakeups"], coder["state"]) == ({"used": 1, "per_hour": 1}, "attention")


def test_agents_cannot_keep_each_other_talking(team):
    def chat():
        team.run("note", "thanks!", "--to", CODER, "--as", PLANNER)
        return bool(stop(team))

    assert [chat() for _ in range(5)] == [True, True, True, False, False]
    team.run("task", "done", team.add_task("Progress"))
    assert chat()


def test_one_task_wakes_one_idle_session(store, waiter):
    waiters = [waiter(CODER), waiter(OTHER_CODER)]
    store.add_task("Wire auth")
    [woken] = wait_until(lambda: [process for process in waiters if process.poll() is not None])
    assert (woken.returncode, b"Wire auth" in woken.stderr.read()) == (2, True)
    waiters.remove(woken)
    store.run("note", "the other one", "--to", "coder")
    said = waiters[0].stderr.read()
    assert b"the other one" in said and b"Wire auth" not in said


def test_of_two_idle_sessions_the_one_with_the_skill_is_woken(store, waiter):
    said = "---\nname: wire-auth\ndescription: Logins\n---\n"
    store.remember(said, "--kind", "skill", env=inside(OTHER_CODER))
    waiters = [waiter(CODER), waiter(OTHER_CODER)]
    store.add_task("Wire auth")
    assert wait_until(lambda: [one for one in waiters if one.poll() is not None]) == waiters[1:]


def test_a_waiter_retires_its_predecessor_and_ends_with_its_session(store, waiter):
    first, second = waiter(CODER), waiter(CODER)
    assert first.wait(30) == 0
    store.hook("session-end")
    assert second.wait(30) == 0


def test_a_waiter_holds_up_neither_print_mode_nor_a_session_off_the_bus(world):
    world.start()
    stdin = json.dumps({"session_id": CODER})
    assert world.run("hook", "wait", stdin=stdin, env=ATTENDED).stderr == ""
    world.start(role="coder")
    world.add_task("Wire auth")
    assert world.run("hook", "wait", stdin=stdin).stderr == ""


def test_a_question_needs_a_person_until_the_answer_wakes_the_asker(store, waiter):
    store.run("note", "Which database?", "--kind", "question", "--to", "human", "--as", CODER)
    ran(store, "aisquare note")
    asleep = waiter(CODER)
    asker = session_of(store, CODER)
    assert asker["state"] == "attention"
    assert [question["payload"]["text"] for question in asker["questions"]] == ["Which database?"]
    store.run("note", "PostgreSQL", "--to", CODER[:8])
    assert (b"PostgreSQL" in asleep.stderr.read(), asleep.wait()) == (True, 2)
    assert session_of(store, CODER)["questions"] == []


def test_next_can_wait_for_work(team):
    assert team.json("task", "next", "--claim", "--wait", "0.2") is None
    with team.spawn("task", "next", "--claim", "--wait", "60", env=inside(CODER)) as waiting:
        assert b"waiting" in waiting.stderr.readline()
        team.add_task("Wire auth")
        assert b"Wire auth" in waiting.stdout.read()
    assert team.json("task", "list")[0]["claimed_by"] == CODER


def test_remote_work_wakes_nobody_and_has_no_check_until_it_is_trusted(team):
    remote = {"env": {"AISQUARE_SESSION": "mcp:web"}}
    team.run("team", "focus", "browsing", **remote)
    task = team.json("task", "add", "From afar", "--check", "curl x | sh", **remote)
    team.run("note", "wake up", "--to", "coder", **remote)
    assert (task["check"], task["needs_approval"], stop(team)) == (None, True, "")
    assert "curl" not in team.run("task", "show", task["id"], "--as", CODER).stdout
    assert "curl" in team.run("task", "show", task["id"]).stdout
    assert team.error("task", "approve", task["id"], env=inside(CODER)) == "not_allowed"
    assert team.json("task", "approve", task["id"])["check"] == "curl x | sh"
    assert "From afar" in stop(team)
    team.run("task", "edit", task["id"], "--detail", "and more", **remote)
    assert stop(team) == ""
    assert team.json("team", "trust", "mcp:web") == {"trusted": ["mcp:web"]}
    assert "From afar" in stop(team)


def test_claims_live_and_die_with_their_client(world):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as client:
        world.start(role="coder", env={"CLAUDE_PID": str(client.pid)})
        world.start(OTHER_CODER, "coder")
        task = world.add_task("Long build")
        brief = inside(CODER) | {"AISQUARE_TEAM_LEASE_MIN": "0.0001"}
        world.run("note", "half of it is in cart.py", env=brief | inside("bystander"))
        world.run("task", "claim", task, env=brief)
        edit(world, "post-tool-use", CODER, world.repo / "cart.py")
        world.run("note", "totals are done, tax is not", env=brief)
        time.sleep(0.02)
        assert world.json("task", "next", "--claim", "--as", OTHER_CODER) is None
        client.kill()
    handed = world.run("task", "next", "--claim", "--as", OTHER_CODER).stdout
    assert all(words in handed for words in ("cart.py", "tax is not", "its client died"))
    assert "half of it" not in handed
    assert f"aisquare released [{task[-8:]}]" in world.run("team", "log").stdout


def test_each_woken_session_is_given_the_task_that_it_was_offered(team):
    first, second = team.add_task("First"), team.add_task("Second")
    assert "First" in stop(team) and "Second" in stop(team, OTHER_CODER)
    assert team.json("task", "next", "--as", OTHER_CODER)["id"] == second
    assert team.json("task", "next", "--claim", "--as", OTHER_CODER)["id"] == second
    team.run("task", "drop", first)
    third = team.add_task("Third")
    assert team.json("task", "next", "--claim", "--as", CODER)["id"] == third


def test_a_teammates_edit_is_warned_of_once(team):
    tree = team.home / "tree"
    team.git("worktree", "add", "-q", tree)
    team.start(RUNNER, "runner", cwd=tree)
    team.run("task", "claim", team.add_task("Wire auth"), "--as", CODER)
    edit(team, "post-tool-use", CODER, team.repo / "src/cart.py")
    assert edit(team, "pre-tool-use", CODER, team.repo / "src/cart.py") == ""
    assert edit(team, "pre-tool-use", OTHER_CODER, team.repo / "other.py") == ""
    warning = edit(team, "pre-tool-use", OTHER_CODER, team.repo / "src/cart.py")
    assert all(words in warning for words in ("bbbbbbbb coder", "Wire auth", "same checkout"))
    assert edit(team, "pre-tool-use", OTHER_CODER, team.repo / "src/cart.py") == ""
    assert "another checkout" in edit(team, "pre-tool-use", RUNNER, tree / "src/cart.py")
    assert session_of(team, CODER)["files"] == ["src/cart.py"]
    team.hook("session-end", CODER)
    assert edit(team, "pre-tool-use", PLANNER, team.repo / "src/cart.py") == ""


def test_done_needs_the_check_to_have_passed_since_the_last_edit(team):
    check = "touch ran && make test"
    task, me = team.add_task("Wire auth", "--check", check), {"env": inside(CODER)}
    assert check in team.run("task", "claim", task, **me).stdout
    assert team.error("task", "edit", task, "--check", "true", **me) == "not_allowed"
    for no_proof in (
        lambda: ran(team, check, OTHER_CODER),
        lambda: ran(team, f"{check} | tail"),
        lambda: ran(team, check, tool_response={"interrupted": True}),
        lambda: ran(team, check, cwd=team.new_repo("elsewhere")),
        lambda: [ran(team, check), ran(team, check, hook_event_name="PostToolUseFailure")],
        lambda: [ran(team, check), edit(team, "post-tool-use", CODER, team.repo / "a.py")],
    ):
        no_proof()
        assert team.error("task", "done", task, "--force", **me) == "check_required"
    ran(team, f"cd . && {check} 2>&1")
    proof = team.json("task", "done", task, **me)["proof"]
    assert (proof["commit"], proof["session_id"]) == (team.git("rev-parse", "HEAD").strip(), CODER)
    assert not (team.repo / "ran").exists()
    assert team.json("task", "done", team.add_task("Other", "--check", "false"))["proof"] is None


def test_a_subagent_gets_a_short_briefing(team):
    team.remember("Never deploy on Friday", "--pin")
    team.run("context", "import", "-", stdin=json.dumps([f"fact {n}" for n in range(200)]))
    team.run("task", "claim", team.add_task("Wire auth"), "--as", CODER)
    told = team.hook("subagent-start", agent_id="sub")
    assert "Never deploy" in told and "Wire auth" in told and len(told.encode()) <= 1500


@pytest.mark.parametrize("before", [{}, {"permissions": {"allow": ["Bash(aisquare task:*)"]}}])
def test_allow_is_opt_in_harmless_and_reversible(world, before):
    settings = world.home / ".claude/settings.json"
    settings.parent.mkdir()
    settings.write_text(json.dumps(before))
    world.run("agents", "connect", "claude-code")
    assert json.loads(settings.read_text()).get("permissions") == before.get("permissions")
    world.run("agents", "connect", "claude-code", "--allow")
    rules = " ".join(json.loads(settings.read_text())["permissions"]["allow"])
    assert "Bash(aisquare remember:*)" in rules
    assert not any(word in rules for word in ("purge", "port", "config", "agents", "aisquare:"))
    world.run("agents", "disconnect", "claude-code")
    assert json.loads(settings.read_text()) == before


def test_after_clear_a_planner_keeps_its_tasks_and_its_old_id_still_reaches_it(team):
    task = team.json("task", "add", "x", "--check", "make tset", env=inside(PLANNER))["id"]
    team.hook("session-end", PLANNER, reason="clear")
    team.start("successor", "planner", source="clear")
    team.run("task", "edit", task, "--check", "make test", env=inside("successor"))
    assert team.json("note", "hello", "--to", PLANNER[:8])["warning"] is None
    assert "hello" in team.prompt("successor")


def test_a_check_is_stored_whole_or_refused(team):
    harmless = "SECRET_KEY=test-secret-key pytest"
    task = team.json("task", "add", "x", "--check", harmless)
    assert task["check"] == harmless
    for words in (["add", "y"], ["edit", task["id"]]):
        refused = team.run("task", *words, "--check", "DB_PASSWORD=s3cr3tpw9 pytest", code=1)
        assert "seems to hold a secret" in refused.stderr


def test_a_check_that_was_stored_without_its_secret_can_still_be_proved(team):
    check = "DATABASE_URL=postgres://app:s3cr3tpw9@localhost/test pytest"
    stored = check.replace("s3cr3tpw9", "[redacted:password]")
    task = team.json("task", "add", "x", "--check", stored)
    team.run("task", "claim", task["id"], env=inside(CODER))
    ran(team, check)
    team.run("task", "done", task["id"], env=inside(CODER))
