"""VS Code's agent, on payloads as its source builds them. It has never been run."""

import json

import pytest

from aisquare_site.agents.adapters import attribution, registry
from aisquare_site.agents.hooks import events
from tests.aisquare_site.agents.adapters.test_documented_clients import FACT, fire, prompts
from tests.aisquare_site.agents.recall.asking import Memory
from tests.world import CODER, OTHER_CODER

COPILOT_NAMES = {"UserPromptSubmit": "userPromptSubmitted", "Stop": "agentStop"}
IN_TERMINAL = {"COPILOT_AGENT": "1"}
NOW = "2026-03-01T10:30:00.000Z"


@pytest.fixture
def shop(store):
    for folder in (".claude", ".config/Code/User/globalStorage/github.copilot-chat"):
        (store.home / folder).mkdir(parents=True)
    shop = Memory(store)
    shop.remember(FACT)
    return shop


def vscode(shop, moment, session=CODER, **fields):
    """What VS Code takes from the hooks of all four files. It ignores matchers."""
    world, answers = shop.world, []
    payload = {"timestamp": NOW, "hook_event_name": moment, "session_id": session, **fields}
    payload |= {"cwd": str(world.repo), "transcript_path": str(world.home / f"{session}.jsonl")}
    copilot_name = COPILOT_NAMES.get(moment, moment[0].lower() + moment[1:])
    for base, folder in ((world.home, ".copilot"), (world.repo, ".github")):
        answers += fire(shop, base / folder / "hooks/aisquare.json", "hooks", copilot_name, payload)
        answers += fire(shop, base / ".claude/settings.json", "hooks", moment, payload)
    outputs = [answer.pop("hookSpecificOutput") for answer in answers]
    assert not any(answers) and all(one["hookEventName"] == moment for one in outputs)
    return outputs


@pytest.mark.parametrize(
    "connected",
    [
        ["copilot"],
        ["claude-code"],
        ["claude-code", "claude-code --project"],
        ["copilot", "copilot --project", "claude-code"],
    ],
    ids=", ".join,
)
def test_it_is_heard_once_and_answered_in_its_own_form(shop, connected):
    for words in connected:
        shop.run("agents", "connect", *words.split())
    [briefing] = vscode(shop, "SessionStart", source="new")
    assert FACT in briefing["additionalContext"]
    shop.json("task", "add", "Wire auth")
    [news] = vscode(shop, "UserPromptSubmit", prompt="Add login")
    assert "Wire auth" in news["additionalContext"]
    assert prompts(shop) == [("Add login", "vscode")]
    [offer] = vscode(shop, "Stop", stop_hook_active=False)
    assert (offer["decision"], "Wire auth" in offer["reason"]) == ("block", True)


def test_a_block_holds_for_its_terminal_and_its_edit_tools(shop):
    shop.run("agents", "connect", "copilot")
    shop.run(
        "rule", "add", "Hands off", "--on-command", "git push", "--on-path", "gen/**", "--block"
    )
    shop.run("enforce", "enable")
    file = str(shop.world.repo / "gen/a.ts")
    calls = [
        ("run_in_terminal", {"command": "$env:A=1; & 'C:\\Git\\git.exe' push"}),
        ("run_in_terminal", {"command": "Set-Content gen\\a.ts x"}),
        ("create_and_run_task", {"task": {"command": "git", "args": ["push"]}}),
        ("create_file", {"filePath": file, "content": ""}),
        ("replace_string_in_file", {"filePath": f"file://{file}"}),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": "b"}, {"filePath": file}]}),
        ("apply_patch", {"input": f"*** Begin Patch\n*** Update File: {file}\n*** End Patch"}),
        ("editFiles", {"files": ["gen/a.ts"]}),
    ]
    for tool, given in calls:
        [answer] = vscode(shop, "PreToolUse", tool_name=tool, tool_input=given)
        assert answer["permissionDecision"] == "deny", tool
        assert "Hands off" in answer["permissionDecisionReason"]
    assert vscode(shop, "PreToolUse", tool_name="read_file", tool_input={"filePath": file}) == []


def test_its_terminal_acts_as_the_session_and_proves_a_check(shop):
    shop.run("agents", "connect", "copilot")
    task = shop.json("task", "add", "Wire auth", "--check", "make test")["id"]
    vscode(shop, "UserPromptSubmit", prompt="Go on")
    shop.run("task", "claim", task, env=IN_TERMINAL)
    assert shop.json("task", "show", task)["claimed_by"] == CODER
    for result, code in [
        ("", 1),
        ("Note: Command timed out after 5ms.\n\n1 passed", 1),
        ("1 failed\n\nCommand exited with code 2", 1),
        ("1 passed", 0),
    ]:
        call = {"tool_input": {"command": "$env:CI=1; make.exe test"}, "tool_response": result}
        vscode(shop, "PostToolUse", tool_name="run_in_terminal", **call)
        shop.run("task", "done", task, env=IN_TERMINAL, code=code)


def test_with_two_chats_at_work_a_command_is_neither_ones_nor_a_persons(shop):
    shop.run("agents", "connect", "copilot")
    for session in (CODER, OTHER_CODER):
        vscode(shop, "UserPromptSubmit", session, prompt="Go on")
    shop.run("team", "focus", "Auth", env=IN_TERMINAL, code=1)
    shop.run("enforce", "disable", env=IN_TERMINAL, code=1)


@pytest.mark.parametrize(
    ("fields", "sender"),
    [
        ({"timestamp": NOW, "tool_name": "Bash"}, "copilot"),
        ({"timestamp": NOW, "transcript_path": "/a/session-state/1/events.jsonl"}, "copilot"),
        ({"timestamp": NOW, "hookEventName": "PreToolUse", "sessionId": "1"}, "vscode"),
        ({"timestamp": NOW, "tool_name": "run_in_terminal"}, "vscode"),
        ({"tool_use_id": "1", "transcript_path": "/a/1.jsonl"}, "claude-code"),
    ],
)
def test_the_senders_are_told_apart(home, fields, sender):
    payload = {"session_id": "1", **fields}
    named = registry.get("claude-code")
    assert attribution.receive(named, events.STOP, payload, of_project=True)[0].name == sender


def test_copilot_cli_logs_a_prompt_once_though_two_hooks_fire(shop):
    payload = {"sessionId": CODER, "timestamp": 1, "cwd": str(shop.world.repo), "prompt": "Go on"}
    for more in ({}, {"transformedPrompt": "Go on"}):
        shop.run("hook", "user-prompt-submit", "--agent=copilot", stdin=payload | more)
    assert prompts(shop) == [("Go on", "copilot")]


def test_its_past_sessions_are_found_with_their_commands_and_edits(shop):
    world = shop.world
    storage = world.home / ".config/Code/User/workspaceStorage/1f2e"
    (storage / "GitHub.copilot-chat/transcripts").mkdir(parents=True)
    (storage / "workspace.json").write_text(json.dumps({"folder": world.repo.as_uri()}))
    edits = {"replacements": [{"filePath": str(world.repo / "cart.py"), "newString": "x = 1"}]}
    rows = [("session.start", {"sessionId": CODER, "vscodeVersion": "1.111.0"})]
    rows.append(("user.message", {"content": "Round the cart's total"}))
    for tool, given in [
        ("multi_replace_string_in_file", edits),
        ("run_in_terminal", {"command": "pytest -k rounding"}),
    ]:
        call = {"toolCallId": tool, "toolName": tool, "arguments": given}
        rows += [
            ("tool.execution_start", call),
            ("tool.execution_complete", call | {"success": True}),
        ]
    lines = (json.dumps({"type": kind, "data": data, "timestamp": NOW}) for kind, data in rows)
    (storage / f"GitHub.copilot-chat/transcripts/{CODER}.jsonl").write_text("\n".join(lines) + "\n")
    shop.run("learn", "ingest")
    said = shop.run("learn", "read", CODER)
    assert all(words in said for words in ("vscode", "cart.py", "pytest -k rounding"))
