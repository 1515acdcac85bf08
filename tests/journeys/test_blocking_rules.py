"""Real clients, stopped by a blocking rule."""

import os

import pytest

from tests.aisquare_site.agents.adapters.test_shells import shell_words
from tests.clients import codex, gemini
from tests.clients.claude import run_claude
from tests.clients.script import bash, tool

pytestmark = pytest.mark.real_client

BLOCKING, SHOWN = "Never make a release by hand", "Folders need a README"
LINES = ["cd . && env A=1 touch released", "mkdir made"]


def claude(world, lines, prompt="Ship it"):
    script, env = [bash(line) for line in lines], {"PATH": world.env["PATH"]}
    return run_claude(home=world.home, cwd=world.repo, prompt=prompt, script=script, env=env)


CLIENTS = {
    "claude-code": claude,
    "codex": lambda world, lines: codex.run_codex(world, "Ship it", list(map(codex.shell, lines))),
    "gemini": lambda world, lines: gemini.run_gemini(
        world, "Ship it", list(map(gemini.shell, lines))
    ),
}


@pytest.mark.parametrize("agent", CLIENTS)
def test_a_blocking_rule_stops_the_call_and_a_plain_one_is_shown(cold, agent):
    cold.env["AISQUARE_RESIDENT"] = "0"
    cold.run("agents", "connect", agent, "--config-dir", f"~/.{agent.partition('-')[0]}")
    cold.run("rule", "add", BLOCKING, "--on-command", "touch release*", "--block")
    cold.run("rule", "add", SHOWN, "--on-command", "mkdir *")
    cold.run("enforce", "enable")
    talk = CLIENTS[agent](cold, LINES)
    assert BLOCKING not in talk.heard(0) and BLOCKING in talk.tool_results[0]
    assert SHOWN in talk.heard(2)
    assert not (cold.repo / "released").exists() and (cold.repo / "made").is_dir()


def test_claude_codes_powershell_tool_is_blocked_allowed_and_proves_a_check(cold):
    path = os.pathsep.join([cold.env["PATH"], os.path.dirname(shell_words("pwsh")[0])])
    env = {"PATH": path, "CLAUDE_CODE_USE_POWERSHELL_TOOL": "1", "AISQUARE_ROLE": "coder"}
    cold.env |= {"AISQUARE_RESIDENT": "0", "CLAUDE_CODE_USE_POWERSHELL_TOOL": "1"}
    cold.run("agents", "connect", "claude-code", "--config-dir", "~/.claude", "--allow")
    cold.run("rule", "add", BLOCKING, "--on-path", "release/**", "--block")
    cold.run("enforce", "enable")
    task = cold.add_task("Wire auth", "--check", "aisquare board")
    lines = [
        "$env:A = 1; New-Item -Force -Path .\\release\\notes.txt",
        f"aisquare task claim {task}",
        "Write-Output checking; aisquare board",
        f"aisquare task done {task}",
    ]
    talk = run_claude(
        home=cold.home,
        cwd=cold.repo,
        prompt="Ship it",
        script=[tool("PowerShell", {"command": line}) for line in lines],
        env=env,
        args=["--allowedTools", "PowerShell(Write-Output *)"],
        timeout=300,
    )
    assert BLOCKING in talk.tool_results[0] and not (cold.repo / "release").exists()
    assert cold.json("task", "show", task)["status"] == "done", "\n".join(talk.tool_results)
