"""Cursor, Antigravity, Claude Desktop, Aider and the like, on payloads built from their manuals.

Each hook is found in the files that `agents connect` wrote, and run in this process.
"""

import json
import os
import random
import subprocess

import pytest

from aisquare_site.agents.adapters import registry
from aisquare_site.agents.adapters.clients import claude_desktop
from aisquare_site.agents.adapters.config import commandlines
from aisquare_site.agents.adapters.config.mcpentry import NAME
from aisquare_site.agents.hooks import events
from aisquare_site.agents.hooks.handlers import HANDLERS
from memory.transcripts import clientpaths
from tests.aisquare_site.agents.recall.asking import Memory
from tests.world import CODER, OTHER_CODER

FACT = "Staging moved to Lisbon"
CODING = {"AISQUARE_ROLE": "coder"}
CLAUDE_NAMES = {"beforeSubmitPrompt": "UserPromptSubmit"}


@pytest.fixture
def shop(store):
    for folder in (".claude", ".cursor", ".copilot", ".gemini/config", ".config/kilo", ".aider"):
        (store.home / folder).mkdir(parents=True)
    shop = Memory(store)
    shop.remember(FACT)
    return shop


def fire(shop, file, section, moment, payload):
    """What each of the hooks that a file has for that event answers, if it says anything."""
    listed = json.loads(file.read_text())[section].get(moment, []) if file.exists() else []
    entries = [entry for item in listed for entry in item.get("hooks", [item])]
    lines = [commandlines.our_words(entry["command"])[1:] for entry in entries]
    answers = [shop.run(*words, stdin=payload, env=CODING) for words in lines if words]
    assert not (shop.world.data / "log/hooks.log").exists()
    return [json.loads(answer) for answer in answers if answer]


def cursor(shop, moment, **fields):
    """Cursor runs its own hooks and Claude Code's, the user's and the project's."""
    world, answers = shop.world, []
    payload = {
        "conversation_id": CODER,
        "hook_event_name": moment,
        "cursor_version": "3.2.16",
        "workspace_roots": [str(world.repo)],
        "transcript_path": None,
        **fields,
    }
    claude_name = CLAUDE_NAMES.get(moment, moment[0].upper() + moment[1:])
    for base in (world.home, world.repo):
        answers += fire(shop, base / ".cursor/hooks.json", "hooks", moment, payload)
        answers += fire(shop, base / ".claude/settings.json", "hooks", claude_name, payload)
    return answers


def antigravity(shop, moment, **fields):
    payload = {
        "conversationId": CODER,
        "workspacePaths": [str(shop.world.repo)],
        "transcriptPath": str(shop.world.home / "transcript.jsonl"),
        **fields,
    }
    [answer] = fire(shop, shop.world.home / ".gemini/config/hooks.json", NAME, moment, payload)
    return answer


def prompts(shop):
    return [(prompt["text"], prompt["source"]) for prompt in shop.json("log")]


def teammate_edits(shop, name):
    shop.hook("session-start", OTHER_CODER, env=CODING)
    shop.hook("post-tool-use", OTHER_CODER, tool_name="Write", tool_input={"file_path": name})


@pytest.mark.parametrize(
    "connected",
    [
        ["cursor"],
        ["claude-code"],
        ["cursor", "claude-code"],
        ["cursor --project", "claude-code"],
        ["claude-code", "claude-code --project"],
        ["cursor", "cursor --project", "claude-code", "claude-code --project"],
    ],
    ids=", ".join,
)
def test_cursor_is_heard_once_whichever_hooks_it_runs(shop, connected):
    for words in connected:
        shop.run("agents", "connect", *words.split())
    teammate_edits(shop, "auth.py")
    [briefing] = cursor(shop, "sessionStart", session_id=CODER, composer_mode="agent")
    assert FACT in briefing["additional_context"]
    [answer] = cursor(shop, "beforeSubmitPrompt", prompt="Add login", attachments=[])
    assert answer["continue"] is True
    assert prompts(shop) == [("Add login", "cursor")]

    edit = {"tool_name": "Write", "tool_input": {"file_path": "auth.py"}}
    assert cursor(shop, "preToolUse", **edit) == []
    [warning] = cursor(shop, "postToolUse", **edit)
    assert "changed auth.py" in warning["additional_context"]


@pytest.mark.parametrize(
    "order",
    [
        "sessionStart beforeSubmitPrompt",
        "beforeSubmitPrompt sessionStart",
        "sessionStart postToolUse",
    ],
)
def test_cursor_gets_one_briefing_that_it_cannot_drop_and_another_after_a_compaction(shop, order):
    def briefings(moments):
        said = {one: cursor(shop, one, prompt="Add login") for one in moments.split()}
        said.pop("sessionStart", None)
        return json.dumps(said).count(FACT), json.dumps(said).count("Mind the cache")

    shop.run("agents", "connect", "cursor")
    shop.run("note", "Mind the cache", "--to", "coder")
    assert briefings(order) == (1, 1)
    assert briefings("beforeSubmitPrompt postToolUse") == (0, 0)
    assert briefings("preCompact beforeSubmitPrompt")[0] == 1


@pytest.mark.parametrize(
    ("sent", "system", "meant"),
    [
        ("/c:/Users/me/shop", "nt", "C:/Users/me/shop"),
        ("/c%3A/Users/me/my%20shop", "nt", "C:/Users/me/my shop"),
        ("file:///d%3A/shop", "nt", "D:/shop"),
        ("/c:", "nt", "C:/"),
        ("C:\\100%20", "nt", "C:\\100%20"),
        ("/c:/a", "posix", "/c:/a"),
        ("file:///home/me/my%20shop", "posix", "/home/me/my shop"),
    ],
)
def test_an_editors_path_is_read_as_its_system_writes_it(sent, system, meant):
    assert clientpaths.native(sent, system) == meant


def test_a_matcher_from_before_the_powershell_tool_is_reported_and_mended(shop):
    shop.run("agents", "connect", "claude-code")
    file = shop.world.home / ".claude/settings.json"
    file.write_text(file.read_text().replace("|PowerShell", ""))
    assert "does not see PowerShell" in shop.run("agents", "status", "claude-code")
    shop.run("agents", "connect", "claude-code")
    assert shop.json("agents", "status", "claude-code")[0]["problems"] == []


def test_cursor_is_offered_work_and_proves_a_check(shop):
    shop.run("agents", "connect", "cursor")
    cursor(shop, "sessionStart")
    task = shop.json("task", "add", "Wire auth", "--check", "make test")["id"]
    assert cursor(shop, "stop", status="aborted", loop_count=0) == [{}]
    [offer] = cursor(shop, "stop", status="completed", loop_count=0)
    assert "Wire auth" in offer["followup_message"]
    cursor(shop, "beforeSubmitPrompt", prompt=offer["followup_message"])
    assert prompts(shop) == []

    as_cursor = {"CURSOR_CONVERSATION_ID": CODER}
    shop.run("task", "claim", task, env=as_cursor)
    for exit_code in (1, 0):
        output = json.dumps({"exitCode": exit_code, "stdout": ""})
        call = {"tool_name": "Shell", "tool_input": {"command": "make test"}, "tool_output": output}
        cursor(shop, "postToolUse", **call)
        shop.run("task", "done", task, env=as_cursor, code=exit_code)


def test_antigravity_is_briefed_at_a_model_call_and_its_prompt_is_kept_once(shop):
    shop.run("agents", "connect", "antigravity")
    teammate_edits(shop, "auth.py")
    request = "<USER_REQUEST>\nAdd login\n</USER_REQUEST>\n<ADDITIONAL_METADATA>noon"
    rows = [{"type": "USER_INPUT", "source": "USER_EXPLICIT", "content": request}]
    transcript = shop.world.home / "transcript.jsonl"
    transcript.write_text(json.dumps(rows[0]) + "\n")
    assert FACT in json.dumps(antigravity(shop, "PreInvocation", invocationNum=0)["injectSteps"])
    assert antigravity(shop, "PreInvocation", invocationNum=1) == {}

    call = {"name": "write_to_file", "args": {"TargetFile": str(shop.world.repo / "auth.py")}}
    assert antigravity(shop, "PostToolUse", toolCall=call, stepIdx=4) == {}
    assert "changed auth.py" in json.dumps(antigravity(shop, "PreInvocation", invocationNum=2))

    shop.run("task", "add", "Wire auth")
    assert antigravity(shop, "Stop", terminationReason="error") == {"decision": "stop"}
    offer = antigravity(shop, "Stop", terminationReason="model_stop", fullyIdle=True)
    assert (offer["decision"], "Wire auth" in offer["reason"]) == ("continue", True)
    assert prompts(shop) == [("Add login", "antigravity")]


def test_antigravity_has_its_prompt_read_at_the_stop_if_not_written_before(shop):
    shop.run("agents", "connect", "antigravity")
    antigravity(shop, "PreInvocation", invocationNum=0)
    rows = [{"type": "USER_INPUT", "content": "Add login"}, {"type": "PLANNER_RESPONSE"}]
    lines = "\r\n\r\n".join(map(json.dumps, rows))
    (shop.world.home / "transcript.jsonl").write_text(lines + '\n{"torn', "utf-8-sig")
    antigravity(shop, "Stop")
    assert prompts(shop) == [("Add login", "antigravity")]


def test_kilo_gets_the_plugin_under_its_own_name(shop):
    folder = shop.world.home / ".config/kilo"
    (folder / "kilo.jsonc").write_text('{\n  // Mine\n  "model": "x"\n}\n')
    shop.run("agents", "connect", "kilo")
    assert '"client": "kilo"' in (folder / "plugin/aisquare.js").read_text()
    assert all(words in (folder / "kilo.jsonc").read_text() for words in ("// Mine", "--stdio"))
    parts = [{"text": "Add login"}, {"text": "An attached file", "synthetic": True}]
    payload = {"sessionID": "ses_1", "directory": str(shop.world.repo), "parts": parts}
    assert FACT in shop.run("hook", "session-start", "--agent=kilo", stdin=payload)
    shop.run("hook", "user-prompt-submit", "--agent=kilo", stdin=payload)
    assert prompts(shop) == [("Add login", "kilo")]


def test_our_settings_do_not_make_a_new_kilo_allow_every_command(shop):
    folder = shop.world.home / ".config/kilo"
    shop.run("agents", "connect", "kilo")
    (folder / "kilo.json").write_text('{"model": "x"}')
    shop.run("agents", "disconnect", "kilo")
    assert sorted(os.listdir(folder)) == [".bash-permission-migrated", "kilo.json"]


def test_claude_desktop_on_windows_starts_the_server_through_wsl(shop):
    folder = shop.world.home / "c/Users/me/AppData/Roaming/Claude"
    env = {"WSL_DISTRO_NAME": "Ubuntu", "AISQUARE_PROJECT": "shop"}
    shop.run("agents", "connect", "claude-desktop", "--config-dir", folder, env=env)
    entry = json.loads((folder / "claude_desktop_config.json").read_text())["mcpServers"][NAME]
    program = commandlines.installed()
    assert entry["command"] == "wsl.exe"
    assert entry["args"] == ["-d", "Ubuntu", "--exec", *program, "serve", "--stdio"]
    assert set(entry["env"].pop("WSLENV").split(":")) == set(entry["env"])
    assert shop.json("agents", "status", "claude-desktop")[0]["problems"] == []


def test_claude_desktop_is_looked_for_where_each_system_keeps_it(home):
    assert claude_desktop.usual_folder("darwin") == home / "Library/Application Support/Claude"
    assert claude_desktop.usual_folder("win32") == home / "AppData/Roaming/Claude"
    packaged = home / "AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude"
    packaged.mkdir(parents=True)
    assert claude_desktop.usual_folder("win32") == packaged


@pytest.mark.parametrize("name", ["aider", "shell"])
def test_a_tool_with_a_shell_is_told_commands_that_work(shop, name):
    told = shop.run("agents", "connect", name)
    assert shop.world.git("status", "--porcelain") == ""
    env, task = {"AISQUARE_SESSION": name}, shop.json("task", "add", "Wire auth")["id"]
    assert f"AISQUARE_SESSION={name}" in told
    commands = [quoted for quoted in told.split("`") if quoted.startswith("aisquare ")]
    said = [shop.run(*line.replace("ID", task).split()[1:], env=env) for line in commands]
    assert FACT in said[0]
    assert shop.json("task", "show", task)["status"] == "review"


@pytest.mark.parametrize("name", ["cursor", "copilot", "antigravity"])
def test_hooks_succeed_in_silence_once_the_program_is_gone(shop, monkeypatch, name):
    monkeypatch.setattr(commandlines, "installed", lambda: ["/gone/aisquare"])
    hooks = shop.json("agents", "connect", name)["changed"][0]
    lines = []
    with open(hooks) as file:
        json.load(file, object_hook=lambda entry: lines.append(entry.get("command")) or entry)
    script = "\n".join(filter(None, lines))
    done = subprocess.run(["sh", "-ec", script], capture_output=True, env=os.environ)
    assert (script.count("/gone/") > 2, done.returncode, done.stdout) == (True, 0, b"")


@pytest.mark.parametrize(
    ("name", "call", "refusal"),
    [
        ("cursor", {"tool_name": "Shell", "tool_input": {"command": "npm i"}}, '"deny"'),
        ("copilot", {"toolName": "bash", "toolArgs": '{"command": "npm i"}'}, '"deny"'),
        ("opencode", {"tool": "bash", "args": {"command": "npm i"}}, "Use pnpm"),
    ],
)
def test_before_a_tool_the_answer_is_a_refusal_or_nothing(name, call, refusal):
    agent = registry.get(name)
    happened = agent.parse(events.BEFORE_TOOL, call)
    assert happened.command == "npm i"
    assert agent.render(happened, "") == ""
    assert refusal in agent.render(happened, "Use pnpm")


KEYS = """about args argv command content conversationId cwd directory error exit exitCode
    file_path filePath input invocationNum lastUserInput name parts patchText path permission pid
    prompt questions sessionId text tool toolArgs toolCall toolName toolResult tool_input tool_name
    tool_output transcriptPath workspacePaths workspace_roots"""
LEAVES = ["bash", "Shell", "edit", "Write", "write_to_file", "/", "\0", "\ud800", "", "{", "é"]
LEAVES += [None, True, 0, -1, 2**70]


def anything(chance, depth):
    shapes = [lambda: chance.choice(LEAVES)] * 2 + [
        lambda: [anything(chance, depth - 1) for _ in range(chance.randrange(3))],
        lambda: fields(chance, chance.randrange(4), depth - 1),
    ] * bool(depth)
    return chance.choice(shapes)()


def fields(chance, count, depth):
    return {key: anything(chance, depth) for key in chance.sample(KEYS.split(), count)}


def test_no_payload_breaks_a_parser():
    chance = random.Random(7)
    for payload in (fields(chance, 20, depth=2) for _ in range(40)):
        for name in ("cursor", "copilot", "antigravity", "opencode"):
            for hook in HANDLERS:
                happened = registry.get(name).parse(hook, payload)
                assert all(file.is_absolute() for file in happened.files), payload
                assert isinstance(happened.prompt + happened.command + happened.message, str)
