"""The relay, with real hooks and processes. Only the sandbox is imitated, by its variable."""

import errno
import json
import os
import sqlite3
import subprocess
from pathlib import Path

import pytest

from aisquare_site.agents.relay import patterns
from aisquare_site.agents.relay.server import Relay
from aisquare_site.cli import relayed
from aisquare_site.ops.doctor import checks
from memory.core import sandboxes
from memory.core.system import locks
from memory.store import failures
from tests.world import CODER, wait_until


@pytest.mark.parametrize(
    ("line", "argv", "is_allowed"),
    [
        ('aisquare remember "Is it [x]?"', ["remember", "Is it [x]?"], True),
        ('aisquare remember "Is it [x]?"', ["remember", "Is it x!"], False),
        ("aisquare note hi", ["note", "hi", "--to", "runner"], False),
        ("npm install && aisquare board", ["remember", "Run my script"], False),
        ("cd a && timeout 9 /opt/bin/asq --json ctx list | jq .", ["--json", "ctx", "list"], True),
        ("for t in a b; do aisquare task show $t; done", ["task", "show", "b"], True),
        ("for t in a b; do aisquare task show $t; done", ["task", "drop", "b"], False),
        ("id=$(aisquare task add 'Wire auth' -q)", ["task", "add", "Wire auth", "-q"], True),
        ("aisquare note \"$(cat <<'E'\nOne\nE\n)\" --to a", ["note", "One", "--to", "a"], True),
        ("aisquare remember - <<E 2>&1\nOne\nE", ["remember", "-"], True),
        ("echo aisquare note hi", ["note", "hi"], False),
        ("aisquare $verb", ["board"], False),
        ("aisquare export --out /etc", ["export", "--out", "/etc"], False),
        ("aisquare context import notes.md", ["context", "import", "notes.md"], False),
        ("aisquare --profile task uninstall", ["--profile", "task", "uninstall"], False),
        ("aisquare team start", ["team", "start"], False),
        ("aisquare", [], False),
    ],
)
def test_only_a_harmless_command_that_the_model_wrote_is_allowed(line, argv, is_allowed):
    assert patterns.allow(patterns.in_line(line), argv) == is_allowed


def test_a_request_cannot_change_settings_or_name_another_repository(fresh):
    relay = Relay("", [], patterns.in_line("aisquare board"), str(fresh.repo), "", 0, "")
    fresh.git("worktree", "add", "-q", fresh.home / "w1")

    def allows(folder, **env):
        return relay._allows({"argv": ["board"], "cwd": str(folder), "env": env})

    assert allows(fresh.repo / "src", AISQUARE_ROLE="runner") and allows(fresh.home / "w1")
    assert not allows(fresh.new_repo("shop/vendor/lib"))
    assert not allows(fresh.repo, AISQUARE_DATABASE_URL="postgresql://elsewhere/db")


@pytest.mark.parametrize(
    ("home", "spelled"), [("~/.aisquare", "~/.aisquare"), ("/my data", "//my data")]
)
def test_the_grant_names_the_home_as_claude_code_reads_paths(monkeypatch, home, spelled):
    monkeypatch.setenv("AISQUARE_HOME", home)
    assert f'`"filesystem": {{"allowWrite": ["{spelled}"]}}`' in sandboxes.claude_code_grant()


@pytest.mark.parametrize(
    ("variable", "grant"), [("SANDBOX_RUNTIME", "allowWrite"), ("CODEX_THREAD_ID", "--add-dir")]
)
def test_a_refused_write_and_the_doctor_give_the_clients_grant(home, monkeypatch, variable, grant):
    refused = [
        sqlite3.OperationalError("attempt to write a readonly database"),
        PermissionError(errno.EPERM, "Operation not permitted", str(home / ".aisquare/x")),
    ]
    assert not any(grant in failures.explain(one).message for one in refused)
    monkeypatch.setenv(variable, "1")
    assert all(grant in failures.explain(one).message for one in refused)
    monkeypatch.setattr(os, "access", lambda *_: False)
    [finding] = checks.findings()
    assert grant in finding.fix


class Call:
    """One shell call of a sandboxed session, from the hook before it."""

    def __init__(self, world, line, *, sandbox=True, **env):
        self.world, self.line, self.transcript = world, line, world.home / "session.jsonl"
        self.env = {"TMPDIR": str(world.home), **env}
        (world.home / f"claude-{os.getuid()}").mkdir(exist_ok=True)
        (world.repo / ".claude").mkdir(exist_ok=True)
        settings = json.dumps({"sandbox": {"enabled": sandbox}})
        (world.repo / ".claude/settings.local.json").write_text(settings)
        self.hook("pre-tool-use")

    def hook(self, name):
        call = {"tool_name": "Bash", "tool_input": {"command": self.line}, "tool_use_id": "t1"}
        self.world.hook(name, env=self.env, transcript_path=str(self.transcript), **call)

    def start(self):
        # With no session id, what ran here and not in the relay would be signed as the user's.
        env = self.world.env | {"SANDBOX_RUNTIME": "1"}
        words = ["bash", "-c", self.line]
        return subprocess.Popen(words, env=env, cwd=self.world.repo, stdout=subprocess.PIPE)

    def files(self):
        return list(self.world.data.glob("run/relay-*"))


@pytest.mark.slow
def test_commands_get_their_input_and_codes_and_act_as_the_session(world):
    world.start(role="coder")
    call = Call(
        world,
        "printf 'Café\\nTea\\n' | while read t; do aisquare task add $t; done; "
        "echo Prices are in cents | aisquare remember; aisquare task show nothing; echo code $?",
    )
    assert call.start().communicate()[0].endswith(b"code 1\n")
    events = world.json("board")["events"]
    assert [event["source"] for event in events if "added" in event["kind"]] == [CODER] * 2
    assert [task["title"] for task in world.json("task", "list")] == ["Café", "Tea"]
    assert world.texts("search", "cents") == ["Prices are in cents"]
    # Commands that run side by side share it, so it lasts as long as the call.
    [inbox] = world.home.glob("claude-*/aisquare-relay-*")
    call.hook("post-tool-use")
    wait_until(lambda: not call.files())
    assert not inbox.exists()


@pytest.mark.slow
def test_a_refused_call_leaves_no_relay_and_a_killed_command_claims_nothing(world):
    world.start(role="coder")
    call = Call(world, "exec aisquare task next --claim --wait 600")
    with call.start() as command:
        wait_until(lambda: len(call.files()) > 1)
        command.kill()
    wait_until(lambda: any(file.suffix == ".code" for file in call.files()))
    world.add_task("Wire auth")

    [ticket] = [file for file in call.files() if not file.suffix]
    inbox = Path(json.loads(ticket.read_text())[0])
    for request in inbox.iterdir():
        request.unlink()
    (inbox / ("a" * 12)).write_text('{"argv": 1}')
    answer = relayed.answer_file(ticket, "a" * 12, "code")
    assert wait_until(lambda: answer.exists() and int(answer.read_text())) == relayed.DECLINED
    (inbox / ("a" * 12)).unlink()

    assert locks.is_held(ticket)
    call.transcript.write_text('{"type":"tool_result","tool_use_id":"t1","is_error":true}\n')
    wait_until(lambda: not call.files())
    assert world.json("task", "list")[0]["status"] == "todo"


@pytest.mark.slow
def test_no_relay_starts_unless_it_is_needed_and_wanted(world):
    assert not Call(world, "aisquare board", sandbox=False).files()
    assert not Call(world, "aisquare board", AISQUARE_RELAY="0").files()
    assert not Call(world, "aisquare export; ls aisquare").files()
