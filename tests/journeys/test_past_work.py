"""Hand-offs and precedents, as they reach the model in the real clients."""

import pytest

from tests.clients import codex
from tests.clients.claude import run_claude
from tests.clients.script import bash, say, tool
from tests.memory.transcripts import writing
from tests.memory.transcripts.test_handoff import CORRECTION, GOAL, HALF_DONE
from tests.memory.transcripts.test_precedents import ASKED, DECISION, EXCEPTION, MESSAGE
from tests.world import wait_until

pytestmark = pytest.mark.real_client

# Each client has a process namespace of its own, which neither of these would outlive.
ALONE = {"AISQUARE_RESIDENT": "0", "AISQUARE_WORKER": "0"}


def claude(world, prompt, *script):
    env = ALONE | {"PATH": world.env["PATH"]}
    return run_claude(home=world.home, cwd=world.repo, prompt=prompt, script=script, env=env)


def test_after_init_claude_code_is_told_the_handoff_and_the_precedents(cold):
    (cold.repo / "hooks.py").write_text("ATTEMPTS = 7\n")
    cold.git("add", ".")
    cold.git("commit", "-qm", MESSAGE)
    cold.git("checkout", "-qb", "refunds")
    writing.claude_code(cold.home, str(cold.repo), "vat", [("branch", "main"), *DECISION])
    writing.claude_code(cold.home, str(cold.repo), "half", HALF_DONE)
    cold.env |= ALONE
    cold.run("init", "-y", "--agent", "claude-code", env={"AISQUARE_WORKER": "1"})
    wait_until(lambda: cold.json("status")["past_work"]["state"] == "current", 90, every=0.5)

    talk = claude(cold, ASKED, tool("Read", {"file_path": str(cold.repo / "hooks.py")}))
    for part in (GOAL, CORRECTION, "Wire the refund endpoint", EXCEPTION):
        assert talk.heard(0).count(part) >= 1
    assert "must stay at seven" not in talk.heard(0) and "must stay at seven" in talk.heard(1)
    assert talk.heard(1).count(EXCEPTION) == 1
    # It waits until the worker that `init` started has left.
    cold.run("uninstall", "--yes")


def test_codex_picks_up_what_claude_code_left_when_it_was_killed(cold):
    cold.env |= ALONE
    cold.git("checkout", "-qb", "refunds")
    for folder, agent in ((".codex", "codex"), (".claude", "claude-code")):
        (cold.home / folder).mkdir()
        cold.run("agents", "connect", agent)
    killed = claude(
        cold,
        GOAL,
        tool("TaskCreate", {"subject": "Model the ledger rows", "description": "Rows"}),
        tool("TaskCreate", {"subject": "Wire the refund endpoint", "description": "Route"}),
        tool("Write", {"file_path": str(cold.repo / "ledger.py"), "content": "ROWS = []\n"}),
        tool("TaskUpdate", {"taskId": "1", "status": "completed"}),
        bash("sh -c 'echo error: the endpoint is missing; exit 3'"),
        # The client writes its transcript a moment after each step.
        bash("sleep 2; kill -9 $CLAUDE_PID"),
    )
    assert killed.exit_code != 0

    finish = codex.patch("*** Add File: api.py", "+ROUTES = []")
    steps = [codex.shell("aisquare context handoff"), finish, say("The endpoint is wired.")]
    talk = codex.run_codex(cold, "continue", steps, ALONE)
    for told in (talk.heard(0), talk.tool_results[0]):
        for part in (GOAL, "[ ] Wire the refund endpoint", "ledger.py", "endpoint is missing"):
            assert part in told
        assert "stopped mid-turn" in told and "Model the ledger rows" not in told

    back = claude(cold, "continue").heard(0)
    assert GOAL in back and "The endpoint is wired." in back and "codex session" in back
