"""The two adapters on payloads shaped like those that the real clients send."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from itertools import product

import pytest

from aisquare_site.agents.adapters import registry
from aisquare_site.agents.hooks.handlers import HANDLERS
from memory.core import caller
from tests.aisquare_site.agents.adapters.inprocess import ask, fire, run
from tests.outside import SHARED
from tests.world import CODER, OTHER_CODER, RUNNER

ROLE = {"AISQUARE_ROLE": "coder"}
PATCH = "*** Begin Patch\n*** Update File: cart.py\n*** Move to: a b/é.py\n+*** Add File: no\n"
EDITS = {
    "codex": {"tool_name": "apply_patch", "tool_input": {"command": PATCH}, "tool_response": "Ok"},
    "gemini": {
        "tool_name": "replace",
        "tool_input": {"file_path": "cart.py"},
        "tool_response": {"llmContent": "Successfully modified"},
    },
}
DIGEST = "6dcbb60486653f8fdcf6d058a69733c1ef2a29de64762ddbf6b9b5755128a627"
both = pytest.mark.parametrize("agent", ["codex", "gemini"])


def hook(world, agent, name, session=CODER, **payload):
    payload = {"session_id": session, "cwd": str(world.repo), **payload}
    return fire(world, agent, name, payload, env=ROLE)


def context(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


def obstacles(world, agent, **options):
    return " ".join(ask(world, "agents", "status", agent, **options)[0]["obstacles"])


@pytest.mark.parametrize("agent, event", [("codex", "UserPromptSubmit"), ("gemini", "BeforeAgent")])
def test_a_session_is_briefed_told_news_and_offered_work(store, agent, event):
    run(store, "remember", "Prices are stored in cents")
    briefing = context(hook(store, agent, "session-start", source="startup"))
    assert "in cents" in briefing and "role coder" in briefing
    run(store, "task", "add", "Wire auth")
    delta = hook(store, agent, "user-prompt-submit", prompt="Go on")
    assert list(delta) == ["hookSpecificOutput"] and "Wire auth" in context(delta)
    assert delta["hookSpecificOutput"]["hookEventName"] == event
    offer = hook(store, agent, "stop")
    assert offer["decision"] == "block" and "Take it" in offer["reason"]
    hook(store, agent, "user-prompt-submit", prompt=offer["reason"])
    assert [prompt["text"] for prompt in ask(store, "log")] == ["Go on"]
    assert ask(store, "agents", "status", agent)[0]["last_fired_at"]


def test_geminis_prompt_is_stored_without_what_the_client_adds(store):
    added = "<hook_context>&lt;aisquare-context&gt;Facts&lt;/aisquare-context&gt;</hook_context>"
    prompt = f"{added}\n\nRead @a.md\n--- Content from referenced files ---\nContent from @a.md"
    hook(store, "gemini", "user-prompt-submit", prompt=prompt)
    assert [prompt["text"] for prompt in ask(store, "log")] == ["Read @a.md"]


@pytest.mark.parametrize(
    "agent, heard_at", [("codex", "pre-tool-use"), ("gemini", "post-tool-use")]
)
def test_a_collision_is_told_once_where_the_model_hears_it(store, agent, heard_at):
    for session in (CODER, OTHER_CODER):
        hook(store, agent, "session-start", session, source="startup")
    hook(store, agent, "post-tool-use", OTHER_CODER, **EDITS[agent])
    for name in ("pre-tool-use", "post-tool-use"):
        said = context(hook(store, agent, name, **EDITS[agent]))
        assert ("changed cart.py" in said) == (name == heard_at)


def test_a_patch_names_its_files_and_may_fail(home):
    payload = EDITS["codex"] | {"cwd": str(home), "tool_response": "Exit code: 1\nWall time: 0"}
    happened = registry.get("codex").parse("post-tool-use", payload)
    assert (happened.files, happened.succeeded) == ((home / "cart.py", home / "a b/é.py"), False)


@pytest.mark.parametrize("call, succeeded", [("a", True), ("b", False), ("c", None), ("d", None)])
def test_codexs_exit_status_comes_from_its_transcript(home, call, succeeded):
    items = [{"id": "a", "exit_code": 0}, {"id": "b", "exit_code": 3}, {"id": "c"}]
    rows = [json.dumps({"payload": {"item": {"type": "CommandExecution", **i}}}) for i in items]
    (home / "rollout.jsonl").write_text("\n".join([*rows, '{"payload": {"it']))
    payload = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": call}
    payload["transcript_path"] = str(home / "rollout.jsonl")
    happened = registry.get("codex").parse("post-tool-use", payload)
    assert (happened.command, happened.succeeded) == ("make", succeeded)


@pytest.mark.parametrize(
    "result, succeeded",
    [
        ("Output: ok\nProcess Group PGID: 5", True),
        ("Output: Exit Code: 1\nfine\nProcess Group PGID: 5", True),
        (f"Output: {'x' * 9000}\nExit Code: 3\nBackground PIDs: 7\nProcess Group PGID: 5", False),
        ("Output: (empty)\nSignal: 9\nProcess Group PGID: 5", False),
        ("Command moved to background (PID: 5). Output hidden.", None),
        ("Command was cancelled by user.\nOutput: x\nProcess Group PGID: 5", None),
        ("A model's summary of the output", None),
    ],
    ids=range(7),
)
def test_geminis_exit_status_comes_from_the_end_of_its_result(result, succeeded):
    for content in (result, f"<untrusted_context>\n{result}\n</untrusted_context>"):
        payload = {"tool_name": "run_shell_command", "tool_response": {"llmContent": content}}
        assert registry.get("gemini").parse("post-tool-use", payload).succeeded is succeeded


@both
def test_a_permission_prompt_calls_a_person(store, agent):
    hook(store, agent, "session-start", source="startup")
    assert hook(store, agent, "notification", notification_type="ToolPermission") == {}
    assert ask(store, "board")["sessions"][0]["state"] == "attention"


@both
def test_fields_of_any_type_harm_nothing(store, agent):
    keys = ("cwd", "transcript_path", "prompt", "source", "tool_input", "tool_response")
    tools = ("Bash", "apply_patch") if agent == "codex" else ("run_shell_command", "replace")
    names = sorted(set(HANDLERS) & {wanted.name for wanted in registry.get(agent).hooks})
    hook(store, agent, "session-start")
    for odd, name in product([None, 7, [[]], {"command": {}}, "\ud800\0"], names):
        for tool in tools if "tool" in name else tools[:1]:
            payload = dict.fromkeys((*keys, "tool_use_id"), odd) | {"tool_name": tool}
            assert set(hook(store, agent, name, **payload)) <= {"hookSpecificOutput"}


@pytest.mark.parametrize("agent, folder", [("codex", "codex"), ("gemini", "gemini-cli")])
def test_recorded_payloads_are_understood(agent, folder):
    recorded = sorted((SHARED / "clients" / folder / "hooks").glob("*.json"))
    if not recorded:
        pytest.skip("the recorded payloads are not here")
    adapter = registry.get(agent)
    names = {wanted.event: wanted.name for wanted in reversed(adapter.hooks)}
    for file in (file for file in recorded if file.name.split(".")[0] in names):
        happened = adapter.parse(names[file.name.split(".")[0]], json.loads(file.read_bytes()))
        assert happened.session_id and str(happened.folder) == "/home/dev/shop"
        assert bool(happened.files or happened.command) == ("Tool" in file.name.split(".")[0])
        assert not (happened.succeeded and "failed" in file.name)
        assert "hook_context" not in happened.prompt


@pytest.mark.skipif(sys.platform == "win32", reason="no process is looked up on Windows")
def test_each_gemini_finds_its_own_session_by_its_process(world):
    """Also one that Claude Code started, whose session id it passes on."""
    client = world.home / "gemini.py"
    client.write_text(
        "import subprocess, sys\n"
        "start = 'aisquare hook session-start --agent=gemini >/dev/null || true'\n"
        "subprocess.run(start, shell=True, input=sys.argv[1].encode())\n"
        "print(flush=True), input()\n"
        "subprocess.run('aisquare task next --claim; true', shell=True)\n"
    )
    world.start(RUNNER, "runner")
    env = world.env | ROLE | {"GEMINI_CLI": "1", "CLAUDE_CODE_SESSION_ID": RUNNER}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": env, "cwd": world.repo}
    clients = []
    for session in (CODER, OTHER_CODER):
        world.add_task(f"Work for {session}")
        payload = json.dumps({"session_id": session, "source": "startup"})
        clients.append(subprocess.Popen([sys.executable, client, payload], **pipes))
        clients[-1].stdout.readline()
    for process in clients:
        process.communicate(b"\n", timeout=60)
    claims = [e["source"] for e in world.json("team", "log") if e["kind"] == "team.task_claimed"]
    assert claims == [CODER, OTHER_CODER]


def test_a_session_in_codexs_shared_server_is_not_woken_and_its_user_is_told(store):
    (store.home / "codex").write_text("input()")
    (store.home / "rollout.jsonl").write_text('{"payload": {"source": "cli"}}\n')
    payload = {"source": "startup", "transcript_path": str(store.home / "rollout.jsonl")}
    for words, is_shared in (([], False), (["app-server"], True)):
        command = [sys.executable, store.home / "codex", *words]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as client:
            said = fire(store, "codex", "session-start", payload, env=ROLE, parent_pid=client.pid)
            with caller.serving(replace(caller.current(), parent_pid=client.pid)):
                waiter = registry.get("codex").parse("wait", payload)
            client.communicate(b"\n")
        assert ("--no-daemon" in said.get("systemMessage", "")) == is_shared and context(said)
        assert (waiter.attended, waiter.client_pid) == (
            (False, None) if is_shared else (True, client.pid)
        )


def test_codex_sessions_of_one_minute_have_short_ids_of_their_own(store):
    for session in ("01a2abab-2ba6-72b0-b651-27bbcc44146c", "01a2abab-3d81-7863-b985-02e8d09eee75"):
        briefing = context(hook(store, "codex", "session-start", session, source="startup"))
        short = briefing.partition("You are session ")[2].partition(",")[0]
        assert ask(store, "team", "focus", "Prices", "--as", short)["id"] == session


def test_codexs_approval_holds_for_one_position_and_content(store):
    folder = store.home / ".codex"
    folder.mkdir()
    ours = {"type": "command", "command": "aisquare hook stop --agent=codex", "timeout": 20}
    key = json.dumps(f"{folder}/hooks.json:stop:0:0")
    approval = f'[hooks.state.{key}]\ntrusted_hash = "sha256:{DIGEST}"\n'

    def told(entries, config=approval):
        (folder / "hooks.json").write_text(json.dumps({"hooks": {"Stop": [{"hooks": entries}]}}))
        (folder / "config.toml").write_text(f'sandbox_mode = "danger-full-access"\n{config}')
        return obstacles(store, "codex")

    assert told([ours]) == ""
    assert "until you approve" in told([ours | {"timeout": 21}])
    assert "until you approve" in told([{"command": "theirs"}, ours])
    assert "turned off" in told([ours], approval + "enabled = false")
    assert "features enable hooks" in told([ours], "features.hooks = false")
    told([ours, {"command": "theirs"}])
    assert "Approve them again" in run(store, "agents", "disconnect", "codex")


def test_codexs_sandbox_and_trust_are_told_and_never_granted(store):
    run(store, "init", "--agent", "codex")
    run(store, "agents", "connect", "codex", "--project", "--allow")
    config = store.home / ".codex/config.toml"
    assert "trust" not in config.read_text() and "sandbox" not in config.read_text()
    told = obstacles(store, "codex")
    assert f'writable_roots = ["{store.data}"]' in told and "trust the folder" in told
    with config.open("a") as file:
        file.write('[sandbox_workspace_write]\nwritable_roots = ["~/.aisquare"]\n')
        file.write(f'[projects."{store.repo}"]\ntrust_level = "trusted"\n')
    told = obstacles(store, "codex")
    assert "sandbox" not in told and "trust the folder" not in told


@pytest.mark.parametrize(
    "rules, is_trusted",
    [
        ({}, False),
        ({"shop": "TRUST_FOLDER"}, True),
        ({"other": "TRUST_PARENT"}, True),
        ({"sho": "TRUST_FOLDER"}, False),
        ({"": "TRUST_FOLDER", "shop": "DO_NOT_TRUST"}, False),
    ],
)
def test_geminis_folder_trust_is_told(store, rules, is_trusted):
    run(store, "agents", "connect", "gemini", "--config-dir", store.home / ".gemini")
    named = {str(store.home / name): level for name, level in rules.items()}
    (store.home / ".gemini/trustedFolders.json").write_text(f"// Mine\n{json.dumps(named)}")
    assert ("not trusted" in obstacles(store, "gemini")) != is_trusted
    assert obstacles(store, "gemini", env={"GEMINI_CLI_TRUST_WORKSPACE": "true"}) == ""


def test_geminis_folder_moves_with_its_variable_and_may_be_antigravitys(store):
    (store.home / ".gemini/antigravity").mkdir(parents=True)
    assert not ask(store, "agents", "status", "gemini", env={"PATH": os.devnull})[0]["detected"]
    done = ask(store, "agents", "connect", "gemini", env={"GEMINI_CLI_HOME": "~/work"})
    assert done["changed"] == [str(store.home / "work/.gemini/settings.json")]
