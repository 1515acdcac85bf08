"""A turn that changed files is one line of the log, whichever client reports it."""

import json
import subprocess

import pytest

from aisquare_site.agents.adapters import registry
from tests.aisquare_site.agents.adapters.inprocess import ask, fire, run
from tests.clients import installing
from tests.outside import SHARED
from tests.world import CODER

SAID, NARRATED = "Added discount.py.", "First I will read the cart."
PATCH = "*** Begin Patch\n*** Add File: discount.py\n+x\n*** End Patch\n"
WRITE = {"file_path": "discount.py"}
# By agent: a tool call that wrote the file, the stop, and the transcript's rows.
TURNS = {
    "codex": (
        {"tool_name": "apply_patch", "tool_input": {"command": PATCH}, "tool_response": "Done"},
        {"last_assistant_message": SAID},
        [],
    ),
    "gemini": (
        {"tool_name": "write_file", "tool_input": WRITE, "tool_response": {"llmContent": "Ok"}},
        {"prompt_response": f"{NARRATED}\nAdded disc ount.py."},
        [*({"type": "gemini", "content": said} for said in (NARRATED, SAID)), {"$set": {}}],
    ),
    "kilo": ({"tool": "write", "args": {"filePath": "discount.py"}}, {"closingWords": SAID}, []),
    "cursor": (
        {"tool_name": "Write", "tool_input": WRITE},
        {"status": "completed"},
        [{"role": "assistant", "message": {"content": [{"type": "text", "text": SAID}]}}],
    ),
    "copilot": (
        {"toolName": "create", "toolArgs": '{"path": "discount.py"}'},
        {},
        [{"type": "assistant.message", "data": {"content": said}} for said in (NARRATED, SAID)],
    ),
    "antigravity": (
        {"toolCall": {"name": "write_to_file", "args": {"TargetFile": "discount.py"}}},
        {"finalModelOutput": SAID},
        [],
    ),
}
REPLAY = """
const { default: plugin } = await import(process.argv[1])
const hooks = await plugin.server({ client: {}, directory: process.cwd() })
for (const { hook, input, output } of JSON.parse(process.argv[2])) await hooks[hook](input, output)
"""


def logged(world):
    entries = ask(world, "context", "list", "--kind", "activity")
    return [(entry["agent"], entry["text"], entry["files"]) for entry in entries]


def play(world, agent, call, stop, rows):
    transcript = world.home / "transcript.jsonl"
    transcript.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    common = {
        **dict.fromkeys(("session_id", "sessionId", "sessionID"), CODER),
        **dict.fromkeys(("conversation_id", "conversationId"), CODER),
        **dict.fromkeys(("cwd", "directory"), str(world.repo)),
        **dict.fromkeys(("workspace_roots", "workspacePaths"), (str(world.repo),)),
        **dict.fromkeys(("transcript_path", "transcriptPath"), str(transcript)),
    }
    for hook, more in (("session-start", {}), ("post-tool-use", call), *[("stop", stop)] * 2):
        run(world, "hook", hook, f"--agent={agent}", stdin=json.dumps(common | more).encode())


def recorded(world, folder, names):
    files = [SHARED / "clients" / folder / "hooks" / f"{name}.json" for name in names.split()]
    if not all(file.exists() for file in files):
        pytest.skip("the recorded payloads are not here")
    return [json.loads(f.read_text().replace("/home/dev", str(world.home))) for f in files]


@pytest.mark.parametrize("agent", TURNS)
def test_a_turn_is_logged_once_with_its_closing_words(store, agent):
    play(store, agent, *TURNS[agent])
    assert logged(store) == [(agent, SAID, ["discount.py"])]


@pytest.mark.parametrize(
    "response, text", [("[no response text]", "Changed discount.py."), ("Newer.", "Newer.")]
)
def test_gemini_is_not_given_words_that_it_did_not_end_with(store, response, text):
    call, _, rows = TURNS["gemini"]
    play(store, "gemini", call, {"prompt_response": response}, rows)
    assert logged(store) == [("gemini", text, ["discount.py"])]


@pytest.mark.parametrize(
    "agent, folder, names, files",
    [
        ("codex", "codex", "UserPromptSubmit PostToolUse.apply_patch Stop", ["discount.py"]),
        (
            "gemini",
            "gemini-cli",
            "BeforeAgent AfterTool.write_file AfterTool.replace AfterAgent",
            ["discount.py", "cart.py"],
        ),
    ],
    ids=["codex", "gemini"],
)
def test_a_recorded_turn_is_logged(store, agent, folder, names, files):
    hooks = {wanted.event: wanted.name for wanted in reversed(registry.get(agent).hooks)}
    for payload in recorded(store, folder, names):
        fire(store, agent, hooks[payload["hook_event_name"]], payload)
    assert logged(store) == [(agent, SAID, files)]


def test_opencodes_recorded_turn_is_logged_through_its_plugin(store):
    if not (node := installing.program("node")):
        pytest.skip("the plugin runs in Node, which is not on PATH")
    names = "event.session.created chat.message tool.execute.after.write tool.execute.after.edit"
    *calls, idle = recorded(store, "opencode", f"{names} event.session.idle")
    said = {"hook": "experimental.text.complete", "output": {"text": SAID}}
    calls += [calls[-1] | said, idle]
    ask(store, "agents", "connect", "opencode", "--config-dir", store.home)
    plugin = (store.home / "plugins/aisquare.js").rename(store.home / "plugin.mjs")
    store.start_resident()
    command = [node, "--input-type=module", "-e", REPLAY, plugin, json.dumps(calls), "run"]
    subprocess.run(command, env=store.env, check=True, timeout=120)
    assert logged(store) == [("opencode", SAID, ["discount.py", "cart.py"])]
