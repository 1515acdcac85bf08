"""What every adapter in the registry owes to the user's files, for a user and for a project."""

import json
import os
import re
import shlex
import stat
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest

from aisquare_site.agents.adapters import registry
from aisquare_site.agents.adapters.base import Agent
from aisquare_site.agents.adapters.clients.kilo import MIGRATED
from aisquare_site.agents.hooks.handlers import HANDLERS
from tests.aisquare_site.agents.adapters.inprocess import ask, run
from tests.outside import CHECKOUT
from tests.world import BIN, CODER, World

AGENTS = list(registry.AGENTS.values())
PLACES = [pytest.param((agent, ()), id=agent.name) for agent in AGENTS] + [
    pytest.param((agent, ("--project",)), id=f"{agent.name}-project")
    for agent in AGENTS
    if agent.project_folder_name
]
FOREIGN = {"type": "command", "command": "aisquare hook stop && notify-send done"}
THEIRS = {
    ".json": '{\n\t"theme":   "dark é",\n\t"mcpServers": {"db": {"command": "db"}}\n}\n',
    ".jsonc": '// Mine\n{\n    "theme": "dark é", /* for now */\n    "mcp": {},\n}',
    ".toml": '# Mine\nmodel =  "é"  # for now\n\n[mcp_servers.db]\ncommand = "db"\n\n# The end\n',
}
BROKEN = {".toml": "a = 1\n\nb = = 2\n"} | dict.fromkeys((".json", ".jsonc"), '{\n"a": 1,\n"b" 2}')
COLUMNS = ("briefing", "prompts", "deltas", "tools", "checks", "stop_offer", "idle_waking")
COLUMNS += ("identity", "mcp")
# By agent and flags, the files that `connect` writes, from the home.
WRITTEN = {}


@dataclass
class Case:
    world: World
    agent: Agent
    flags: tuple[str, ...]

    def __post_init__(self):
        if not self.flags:
            self.agent.config_dir().mkdir(parents=True, exist_ok=True)
        if (key := (self.agent.name, self.flags)) not in WRITTEN:
            changed = self.do("connect", "--dry-run")["changed"]
            WRITTEN[key] = [Path(name).relative_to(self.world.home) for name in changed]
        self.files = [self.world.home / name for name in WRITTEN[key]]
        self.settings = [file for file in self.files if file.suffix in THEIRS]

    def do(self, verb, *flags, **options):
        return ask(self.world, "agents", verb, self.agent.name, *self.flags, *flags, **options)

    def standing(self):
        return ask(self.world, "agents", "status", self.agent.name)[0]

    def fill(self, saved=str.encode):
        for file in self.settings:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(saved(THEIRS[file.suffix]))

    def on_disk(self):
        """Everything but our own home, and git's objects and samples. A folder is None."""
        found = {}
        for folder, folders, names in os.walk(self.world.home):
            folders[:] = set(folders) - {".aisquare", "objects"}
            found[folder] = None
            for name in (f"{folder}/{name}" for name in names if not name.endswith(".sample")):
                found[name] = Path(name).read_bytes()
        return found


@pytest.fixture(params=PLACES)
def case(request, store):
    return Case(store, *request.param)


def parsed(file):
    return (tomllib if file.suffix == ".toml" else json).loads(file.read_text())


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for member in list(value.values() if isinstance(value, dict) else value):
            yield from containers(member)


def test_a_dry_run_shows_what_connect_then_does_and_disconnect_leaves_nothing(case):
    before = case.on_disk()
    diff = case.do("connect", "--dry-run", "--allow", "--mcp")["diff"]
    assert case.on_disk() == before
    changed = case.do("connect", "--allow", "--mcp")["changed"]
    written = [line for name in changed for line in Path(name).read_text().splitlines()]
    assert [line[1:] for line in diff.splitlines() if re.match(r"\+(?!\+\+ /)", line)] == written
    assert case.standing()["connected"] and not case.standing()["problems"]
    assert case.do("disconnect", "--dry-run")["changed"] or not case.files
    assert case.standing()["connected"]
    case.do("disconnect")
    assert case.on_disk() == before and not case.standing()["connected"]


@pytest.mark.parametrize(
    "saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_connect_twice_then_disconnect_gives_the_same_bytes(case, saved):
    case.fill(saved)
    before = case.on_disk()
    case.do("connect", "--allow")
    assert case.do("connect")["changed"] == []
    for file in case.settings:
        assert b"aisquare" in file.read_bytes()
        assert file.read_bytes().count(b"\r\n") in (0, file.read_bytes().count(b"\n"))
    case.do("disconnect")
    assert case.on_disk() == before


def test_a_file_that_cannot_be_parsed_stops_every_change_and_its_line_is_named(case):
    for file in case.settings:
        case.fill()
        file.write_text(BROKEN[file.suffix])
        before = case.on_disk()
        for verb in ("connect", "disconnect"):
            message = case.do(verb, code=1)["message"]
            assert str(file) in message and "line 3" in message
        assert case.on_disk() == before
        assert file != case.settings[0] or "line 3" in str(case.standing()["problems"])


def test_a_foreign_hook_beside_ours_survives(case):
    case.do("connect")
    added = {}
    for file in (file for file in case.settings if file.suffix != ".toml"):
        data = parsed(file)
        lists = [one for one in containers(data) if isinstance(one, list)]
        for hooks in (one for one in lists if one and isinstance(one[0], dict)):
            if "command" in hooks[0]:
                hooks.append(FOREIGN)
        file.write_text(json.dumps(data))
        added[file] = file.read_text().count("notify-send")
    case.do("connect")
    case.do("disconnect")
    for file, number in added.items():
        left = file.read_text() if file.exists() else ""
        assert left.count("notify-send") == left.count('"command":') == number


def test_a_link_stays_a_link_and_keeps_its_mode(case):
    case.fill()
    reals = {file: case.world.home / f"dotfile-{n}" for n, file in enumerate(case.settings)}
    for file, real in reals.items():
        file.rename(real).chmod(0o640)
        file.symlink_to(real)
    for verb in ("connect", "disconnect"):
        case.do(verb)
        for file, real in reals.items():
            assert file.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640
            assert ("aisquare" in real.read_text()) == (verb == "connect")


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
def test_init_doctor_and_a_whole_session_leave_no_litter(store, agent):
    run(store, "init", "--agent", agent.name, "-y")
    findings = {found["name"]: found["status"] for found in ask(store, "doctor")}
    assert findings[agent.name] in ("ok", "warn")
    payload = dict.fromkeys(("session_id", "sessionID", "conversationId"), CODER)
    stdin = json.dumps(payload | {"cwd": str(store.repo), "prompt": "Hello"}).encode()
    for hook in sorted(set(HANDLERS) - {"wait"}, key=list(HANDLERS).index):
        words = ["hook", hook, "--agent", agent.name]
        assert "Unexpected" not in run(store, *words, stdin=stdin, env={"AISQUARE_ROLE": "coder"})
    assert store.git("status", "--ignored", "--porcelain") == ""


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
def test_an_oddly_named_installation_runs_through_sh_with_a_bare_path(store, agent):
    program, log = store.home / "Test User's (é)/bin/aisquare", store.home / "calls"
    program.parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\necho "$1" >> {shlex.quote(str(log))}\n')
    program.chmod(0o755)
    case = Case(store, agent, ())
    case.do("connect", program=str(program))
    entries = [one for file in case.settings for one in containers(parsed(file))]
    commands = [one for one in entries if isinstance(one, dict) and "command" in one]
    for entry in commands:
        line = entry["command"]
        words = line if isinstance(line, list) else ["/bin/sh", "-c", line]
        words = [line, *entry["args"]] if "args" in entry else words
        subprocess.run(words, env={"PATH": "/nowhere"}, check=True)
    calls = log.read_text().split() if log.exists() else []
    assert len(calls) == len(commands) and set(calls) <= {"hook", "serve"}
    assert ("serve" in calls) == (agent.abilities.mcp and agent.name != registry.DEFAULT)
    for file in (one for one in set(case.files) - set(case.settings) if one.name != MIGRATED):
        spellings = (shlex.quote(str(program)), json.dumps(str(program)))
        assert any(spelling in file.read_text() for spelling in spellings)
    case.do("disconnect")
    assert not any(file.exists() for file in case.files)


def test_a_projects_files_name_no_path_of_this_machine(store):
    for agent in (agent for agent in AGENTS if agent.project_folder_name):
        changed = ask(store, "agents", "connect", agent.name, "--project", "--mcp")["changed"]
        for file in map(Path, changed):
            assert file.is_relative_to(store.repo)
            assert str(BIN) not in file.read_text() and str(store.home) not in file.read_text()


def test_all_connects_what_is_found_and_goes_on_past_a_broken_file(store):
    for folder in (".claude", ".codex", ".gemini"):
        (store.home / folder).mkdir()
    (store.home / ".codex/config.toml").write_text(BROKEN[".toml"])
    done = ask(store, "agents", "connect", "--all", env={"PATH": str(BIN)}, code=1)
    errors = {one["name"]: one.get("error") for one in done}
    assert errors == {"claude-code": None, "codex": "invalid_file", "gemini": None}
    gone = ask(store, "agents", "disconnect", "--all")
    assert [one["disconnected"] for one in gone] == ["claude-code", "gemini"]


@pytest.mark.parametrize(
    ("marks", "encoding"), [(0, "utf-8"), (1, "utf-8"), (2, "utf-8"), (1, "utf-16-le")]
)
def test_a_payload_is_read_however_powershell_pipes_it(marks, encoding):
    piped = ("\ufeff" * marks + '{"prompt": "café"}\r\n').encode(encoding)
    for agent in (agent for agent in AGENTS if agent.abilities.prompts):
        assert agent.decode(piped) == {"prompt": "café"}


def test_the_manuals_table_is_true_to_the_registry():
    page = (CHECKOUT / "docs/agents.md").read_text("utf-8")
    table = page.partition("## Agents and abilities")[2].partition("\n## ")[0]
    rows = [line.strip("|").split("|") for line in table.splitlines() if line.startswith("| `")]
    found = {row[0].strip(" `"): [cell.strip() for cell in row[1:]] for row in rows}
    assert found == {
        agent.name: [
            *("yes" if getattr(agent.abilities, column) else "" for column in COLUMNS),
            "yes" if agent.project_folder_name else "",
            "run" if agent.was_run else "**not run**",
        ]
        for agent in AGENTS
    }
