"""The real Codex and Gemini CLI, alone and in a team with the real Claude Code."""

import pytest

from tests.clients import codex, gemini, headless, sandbox
from tests.clients.claude import run_claude
from tests.clients.script import bash, say, tool
from tests.world import wait_until

pytestmark = pytest.mark.real_client

FACT = "Prices are stored in cents"
CHECK = "test -s discount.py"


@pytest.fixture
def machine(cold):
    # Each client has a process namespace of its own, whose resident ends with it.
    cold.env["AISQUARE_RESIDENT"] = "0"
    return cold


def deeds(world):
    board = world.json("board")
    agents = {member["id"]: member["agent"] for member in board["sessions"]}
    events = [event for event in board["events"] if event["kind"].startswith("team.task_")]
    return [(agents.get(event["source"]), event["kind"][10:]) for event in events]


def test_a_claude_planner_a_codex_coder_and_a_gemini_runner_finish_a_task(machine):
    machine.run("init", "--agent", "claude-code", "--agent", "codex")
    machine.run("agents", "connect", "gemini", "--config-dir", "~/.gemini", "--allow")
    machine.remember(FACT)
    machine.repo.joinpath("NOTES.md").write_text("Words of an attached file")

    run_claude(
        home=machine.home,
        cwd=machine.repo,
        prompt="Plan the discount",
        script=[bash(f'aisquare task add "Write discount.py" --role coder --check "{CHECK}"')],
        env={"PATH": machine.env["PATH"], "AISQUARE_ROLE": "planner"},
    )
    [task] = machine.json("task", "list")
    done = f"aisquare task done {task['id']}"

    script = [
        say("Nothing to do."),
        codex.shell("aisquare task next --role coder --claim"),
        codex.shell(CHECK),
        codex.shell(done),
        codex.patch("*** Add File: discount.py", "+RATE = 10"),
        codex.shell(CHECK),
        codex.shell(f'aisquare task review {task["id"]} --note "Look at the rate"'),
    ]
    coder = codex.run_codex(machine, "Get to work", script, {"AISQUARE_ROLE": "coder"})
    for words in (FACT, "role coder", "Write discount.py"):
        assert words in coder.heard()
    assert "Take it: `aisquare task next --role coder --claim`" in coder.heard(1)
    assert "its last run failed" in coder.tool_results[2]

    script = [
        say("Nothing to do."),
        gemini.shell("aisquare task next --status review --claim"),
        gemini.shell(CHECK),
        tool("mcp_aisquare_note_add", {"text": "The rate is right"}),
        gemini.shell(done),
    ]
    # Without --yolo, so that only the check and what --allow names can run.
    rule = (
        'toolName = "run_shell_command"\ncommandPrefix = "test"\ndecision = "allow"\npriority = 9'
    )
    (machine.home / ".gemini/policies/own.toml").write_text(f"[[rule]]\n{rule}\n")
    env, args = {"AISQUARE_ROLE": "runner"}, ()
    runner = gemini.run_gemini(machine, "Verify by @NOTES.md", script, env, args)
    for words in (FACT, "role runner", "Write discount.py", "Words of an attached file"):
        assert words in runner.heard()
    assert "is ready for review" in runner.heard(1)
    assert "Look at the rate" in runner.tool_results[0] and "discount.py" in runner.tool_results[0]

    assert deeds(machine) == [
        ("claude-code", "added"),
        *(("codex", deed) for deed in ("claimed", "checked", "review")),
        *(("gemini", deed) for deed in ("claimed", "checked", "done")),
    ], runner.tool_results
    board = machine.json("board")
    assert len(board["sessions"]) == 3 and "The rate is right" in str(board["events"])
    assert {prompt["source"]: prompt["text"] for prompt in machine.json("log")} == {
        "claude-code": "Plan the discount",
        "codex": "Get to work",
        "gemini": "Verify by @NOTES.md",
    }
    assert len(machine.json("log")) == 3
    assert machine.git("status", "--ignored", "--porcelain") == "?? NOTES.md\n?? discount.py\n"
    assert not (machine.data / "log/hooks.log").exists()


def test_both_ways_that_the_message_names_work_from_codexs_sandbox(machine):
    machine.run("agents", "connect", "codex", "--config-dir", "~/.codex", "--allow")
    task, env = machine.add_task("Wire auth"), {"AISQUARE_ROLE": "coder"}
    script = [
        codex.shell(f"aisquare task claim {task}"),
        codex.mcp("task_next", claim=True),
        codex.mcp("task_update", ref=task, action="review"),
    ]
    # Codex gives an optional server a second to start, and a scripted model takes no longer.
    waiting = ("-c", "mcp_servers.aisquare.required=true")
    talk = codex.run_codex(machine, "Go", script, env, (*codex.SANDBOXED, *waiting))
    assert "Codex's sandbox keeps commands out" in talk.tool_results[0]
    assert deeds(machine)[1:] == [("codex", "claimed"), ("codex", "review")], talk.tool_results

    script = [codex.shell(f'aisquare remember "{FACT}"')]
    codex.run_codex(machine, "Go", script, env, (*codex.SANDBOXED, "--add-dir", str(machine.data)))
    assert machine.texts("search", "cents") == [FACT]


def approve_then_idle(world, command, env):
    script = [say("Waiting."), codex.shell("aisquare task next --role coder --claim")]
    client = codex.Interactive(command, world.repo, env, script)
    try:
        client.approve_hooks(world.home / ".codex/config.toml")
        wait_until(lambda: [m for m in world.json("board")["sessions"] if m["state"] == "waiting"])
        world.add_task("Wire auth")
        wait_until(lambda: deeds(world)[-1] == ("codex", "claimed"), 40)
    except AssertionError as problem:
        raise AssertionError(client.screen[-3000:]) from problem
    client.kill()
    return wait_until(lambda: world.json("task", "next"))


def test_codex_runs_hooks_once_approved_and_is_woken_when_idle(machine):
    machine.run("init", "--agent", "codex")
    machine.run("team", "on")
    codex.trust(machine)
    [obstacle] = machine.json("agents", "status", "codex")[0]["obstacles"]
    assert "skips 9 of our 9 hooks" in obstacle

    command = [codex.find_codex(), "--no-daemon", "Wait for work"]
    env = headless.environment(machine, {"AISQUARE_ROLE": "coder"})
    freed = sandbox.call(approve_then_idle, machine, command, env, timeout=300)
    assert freed["title"] == "Wire auth"
    assert [prompt["text"] for prompt in machine.json("log")] == ["Wait for work"]
    [standing] = machine.json("agents", "status", "codex")
    assert standing["obstacles"] == [] and standing["last_fired_at"]
