"""The lines that `connect` writes, run in real shells as each client runs them."""

import json
import os
import shutil
import subprocess

import pytest

from aisquare_site.agents.adapters import registry
from aisquare_site.agents.adapters.config import commandlines, shells
from aisquare_site.launcher import WAKE
from tests.aisquare_site.agents.adapters.inprocess import ask, run
from tests.outside import CHECKOUT, ENVIRON

AGENTS = ("claude-code", "codex", "gemini", "cursor", "copilot", "antigravity")
PAYLOAD = '{"prompt": "Größe 日本 $HOME"}'
ODD_FOLDER = "A B/o'neil\u2019s $HOME (é) `x"
STAND_IN = '#!/bin/sh\necho "$@"; /bin/cat; echo "Weck é" >&2; exit "$CODE"\n'
# What each client puts around a line.
GEMINI = "%s; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }"
CURSOR = f"$OutputEncoding = [Text.Encoding]::UTF8; '{PAYLOAD}' | & {{ $input | %s }}"
CURSOR_CLI = f"%s <<'CURSOR_HOOK_EOF'\n{PAYLOAD}\nCURSOR_HOOK_EOF"


@pytest.fixture(autouse=True)
def clients(store):
    for agent in AGENTS:
        (store.home / registry.get(agent).folder_name).mkdir(parents=True)
    (store.home / ".gemini/settings.json").write_text("{}")


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(shells, "ON_WINDOWS", True)


@pytest.fixture
def program(store):
    """A stand-in for aisquare, which echoes its arguments and input, and exits with $CODE."""
    file = store.home / ODD_FOLDER / "aisquare"
    file.parent.mkdir(parents=True)
    file.write_text(STAND_IN, "utf-8")
    file.chmod(0o755)
    return file


def shell_words(name):
    if name != "pwsh":
        return [shutil.which(name), "-c"]
    path = f"{ENVIRON.get('PATH', '')}{os.pathsep}{CHECKOUT / '.cache/powershell/bin'}"
    if not (found := shutil.which(name, path=path)):
        pytest.skip("PowerShell is not on PATH as pwsh")
    return [found, "-NoProfile", "-NonInteractive", "-Command"]


def in_shell(store, name, line, *, folder="/nowhere", code=0):
    """The exit code, stdout and stderr of a line, with `folder` on PATH."""
    env = {"HOME": str(store.home), "PATH": f"{folder}:/usr/bin:/bin", "CODE": str(code)}
    env |= {"LANG": "C.UTF-8", "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    done = subprocess.run(
        [*shell_words(name), line],
        input="" if PAYLOAD in line else PAYLOAD,
        env=env,
        cwd=store.repo,
        capture_output=True,
        encoding="utf-8",
    )
    return done.returncode, done.stdout.replace("\ufeff", "").strip(), done.stderr.strip()


def hooks_file(store, agent, *flags):
    adapter = registry.get(agent)
    return adapter.files(adapter.target(project=store.repo if flags else None))[0]


def entries(file):
    found = []
    json.loads(file.read_bytes(), object_hook=lambda one: found.append(one) or one)
    return [one for one in found if " hook " in one.get("command", "")]


def line_for(store, agent, hook, *flags, key="command", **options):
    run(store, "agents", "connect", agent, *flags, **options)
    lines = [entry[key] for entry in entries(hooks_file(store, agent, *flags))]
    return next(line for line in lines if f" hook {hook}" in line)


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("agent", AGENTS)
def test_committed_hooks_run_in_sh_and_harm_nobody(store, program, agent, shell):
    run(store, "agents", "connect", agent, "--project")
    for line in (entry["command"] for entry in entries(hooks_file(store, agent, "--project"))):
        answer = f"{' '.join(commandlines.our_words(line)[1:])}\n{PAYLOAD}"
        # aisquare-cli's `aisquare` exits 2 for our flags.
        assert in_shell(store, shell, line, folder=program.parent, code=2)[:2] == (0, answer)
        code, said, complaint = in_shell(store, shell, line)
        assert (code, said) == (0, "") and ("hook wait" in line or not complaint)
    assert not list(store.repo.glob("nul*"))


@pytest.mark.parametrize(
    "agent, key, around",
    [
        ("codex", "commandWindows", "%s"),
        ("gemini", "command", GEMINI),
        ("cursor", "command", CURSOR),
    ],
    ids=["plain", "gemini", "cursor"],
)
def test_committed_hooks_run_in_powershell_and_harm_nobody(store, program, agent, key, around):
    line = around % line_for(store, agent, "stop", "--project", key=key)
    answer = f"hook stop --agent={agent} --project\n{PAYLOAD}"
    assert in_shell(store, "pwsh", line, folder=program.parent, code=2) == (0, answer, "")
    assert in_shell(store, "pwsh", line) == (0, "", "")


@pytest.mark.parametrize("shell", ["sh", "pwsh"])
def test_a_committed_waiter_wakes_only_for_our_own_code(store, program, shell):
    line = line_for(store, "claude-code", "wait", "--project")
    woken = in_shell(store, shell, line, folder=program.parent, code=WAKE)
    assert woken == (2, f"hook wait --project\n{PAYLOAD}", "Weck é")
    assert in_shell(store, shell, line, folder=program.parent, code=2)[0] == 0
    assert in_shell(store, shell, line)[0] == 0


@pytest.mark.parametrize("agent", AGENTS)
def test_every_system_commits_the_same_file(store, monkeypatch, agent):
    run(store, "agents", "connect", agent, "--project")
    monkeypatch.setattr(shells, "ON_WINDOWS", True)
    assert not ask(store, "agents", "connect", agent, "--project")["changed"]


@pytest.mark.parametrize("shell", ["bash", "pwsh"])
def test_on_windows_an_odd_path_runs_and_wakes_in_either_shell(store, windows, program, shell):
    line = line_for(store, "claude-code", "wait", program=str(program))
    assert in_shell(store, shell, line, code=2) == (2, f"hook wait\n{PAYLOAD}", "Weck é")


def test_on_windows_a_hook_answers_and_denies_nothing_once_we_are_gone(store, windows, program):
    line = CURSOR % line_for(store, "cursor", "stop", program=str(program))
    assert in_shell(store, "pwsh", line)[:2] == (0, f"hook stop --agent=cursor\n{PAYLOAD}")
    line = line_for(store, "copilot", "pre-tool-use", program=str(program))
    program.unlink()
    assert in_shell(store, "pwsh", line)[:2] == (0, "")


def test_cmd_is_given_no_quotes(store, windows, program):
    line = line_for(store, "antigravity", "post-tool-use", program=str(program))
    assert line == "aisquare hook post-tool-use --agent=antigravity || exit 0"


def test_a_here_document_reaches_cursors_hook(store, program):
    line = CURSOR_CLI % line_for(store, "cursor", "stop", program=str(program))
    assert in_shell(store, "sh", line)[:2] == (0, f"hook stop --agent=cursor\n{PAYLOAD}")


def test_cursors_line_keeps_the_users_variables(store):
    line, file = line_for(store, "cursor", "stop"), hooks_file(store, "cursor")
    old = "AISQUARE_HOME='/my data' /gone/aisquare hook stop --agent=cursor || true"
    file.write_text(file.read_text().replace(json.dumps(line), json.dumps(old)))
    for _ in range(2):
        assert shells.unwrapped(line_for(store, "cursor", "stop")).count("='/my data' ") == 2


@pytest.mark.parametrize("flags", [(), ("--project",)], ids=["user", "project"])
@pytest.mark.parametrize("agent", AGENTS)
def test_on_windows_lines_for_sh_are_reported_replaced_and_removed(store, windows, agent, flags):
    run(store, "agents", "connect", agent, *flags)
    file = hooks_file(store, agent, *flags)
    new, data = file.read_text(), json.loads(file.read_text(), object_hook=as_for_sh)
    lines = [entry.get("commandWindows", entry["command"]) for entry in entries(file)]
    # Windows PowerShell 5.1 cannot parse these.
    assert agent == "antigravity" or not any("||" in line or "&" in line for line in lines)
    assert not ask(store, "agents", "status", agent)[0]["problems"]
    file.write_text(json.dumps(data, indent=2))
    assert "written for sh" in ask(store, "agents", "status", agent)[0]["problems"][0]
    run(store, "upgrade")
    assert json.loads(file.read_text()) == json.loads(new)
    run(store, "agents", "disconnect", agent, *flags)
    assert not file.exists() or "aisquare hook" not in file.read_text()


def as_for_sh(entry):
    if " hook " not in entry.get("command", ""):
        return entry
    entry.pop("commandWindows", None)
    ending = "; [ $? != 75 ] || exit 2" if "wait" in entry["command"] else " 2>/dev/null || true"
    return entry | {"command": " ".join(commandlines.our_words(entry["command"])) + ending}
