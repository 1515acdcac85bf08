"""Memory and the bus, inside the real Claude Code's real sandbox."""

import json
import re

import pytest

from tests.clients import installing
from tests.clients.claude import run_claude
from tests.clients.script import bash, tool

pytestmark = pytest.mark.real_client

SANDBOX = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
DENIED = "Bash(aisquare rule:*)"
UNTIL_NO_RELAY = "timeout 60 sh -c 'while ls ~/.aisquare/run | grep -q relay; do sleep 0.1; done'"


def session(world, *script):
    env = {"PATH": world.env["PATH"], "AISQUARE_ROLE": "coder", "AISQUARE_WORKER": "0"}
    talk = run_claude(home=world.home, cwd=world.repo, prompt="Go", script=list(script), env=env)
    return talk.tool_results


def test_the_main_job_needs_no_grant_and_the_named_grant_opens_the_rest(cold):
    installing.require("Claude Code's sandbox", "bwrap", "socat")
    settings = cold.home / ".claude/settings.json"
    settings.parent.mkdir()
    settings.write_text(json.dumps({"sandbox": SANDBOX, "permissions": {"deny": [DENIED]}}))
    # Only the hooks, in the client's own namespaces, are to start a resident.
    cold.env["AISQUARE_RESIDENT"] = "0"
    cold.run("agents", "connect", "claude-code", "--mcp")
    assert json.loads(settings.read_text())["sandbox"] == SANDBOX
    task = cold.add_task("Wire auth", "--check", "test -s auth.py")
    (cold.repo / "build.sh").write_text("aisquare remember 'From a script'\n")

    said = session(
        cold,
        bash("echo 'Prices are in cents' | aisquare remember && aisquare recall prices"),
        bash("aisquare task next --claim && echo pass > auth.py"),
        bash("test -s auth.py"),
        bash(f'aisquare task done {task} && aisquare note "Done in $SHELL" && aisquare board'),
        tool("mcp__aisquare__entry_create", {"text": "Staging is in Lisbon"}),
        bash("aisquare status; sh build.sh; touch ~/.aisquare/x"),
        bash("aisquare doctor"),
        bash("aisquare rule add 'Never test'"),
        bash(f"{UNTIL_NO_RELAY} && echo All have left"),
    )
    assert said[0].count("Prices are in cents") == 2
    done = cold.json("task", "show", task)
    assert done["status"] == "done", said[3]
    assert ".bashrc" not in json.dumps(done)
    assert "Done in /bin/bash" in said[3]
    assert "so nothing was done" in said[5] and "Read-only file system" in said[5]
    assert cold.texts("search", "Lisbon") and not cold.texts("search", "script")
    assert "denied" in said[7] and said[8] == "All have left"
    assert not (cold.data / "log/hooks.log").exists()

    grant = re.search(r'`("filesystem".*?)`', said[5])[1]
    assert grant in said[6] and grant in cold.run("doctor", code=None).stdout
    granted = {"sandbox": SANDBOX | json.loads(f"{{{grant}}}")}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | granted))
    cold.add_task("Wire billing")
    said = session(cold, bash("echo 'aisquare task next --claim' | cat build.sh - | sh"))
    assert "doing    Wire billing" in said[0]
    assert cold.texts("search", "script") == ["From a script"]
