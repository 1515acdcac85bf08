import json
import stat
import subprocess
import sys

import pytest

from aisquare_site.agents.adapters.clients.claude_code import HOOKS
from aisquare_site.agents.adapters.config import commandlines
from tests.world import CODER, PLANNER

EVENTS = {"SessionStart", "UserPromptSubmit", "Stop", "Notification", "SessionEnd"}
EVENTS |= {"PreToolUse", "PostToolUse", "PostToolUseFailure", "SubagentStart"}
FOREIGN = {"type": "command", "command": "aisquare hook stop && notify-send done"}
THEIRS = {"model": "opus", "hooks": {"Stop": [{"hooks": [FOREIGN]}], "SessionEnd": []}}


@pytest.fixture
def settings(world):
    (world.home / ".claude").mkdir()
    return world.home / ".claude/settings.json"


def commands(settings):
    hooks = json.loads(settings.read_bytes())["hooks"]
    return [entry["command"] for event in hooks.values() for g in event for entry in g["hooks"]]


@pytest.mark.parametrize("bom, newline", [("", "\n"), ("\ufeff", "\r\n")])
def test_connect_twice_then_disconnect_gives_the_same_bytes(world, settings, bom, newline):
    original = (bom + json.dumps(THEIRS, indent=4).replace("\n", newline)).encode()
    settings.write_bytes(original)
    world.run("agents", "connect", "claude-code")
    connected = settings.read_bytes()
    assert world.json("agents", "connect", "claude-code")["hooks_installed"]
    assert settings.read_bytes() == connected
    assert set(json.loads(connected)["hooks"]) == EVENTS
    assert world.json("agents", "status", "claude-code")[0]["connected"]
    world.run("agents", "disconnect", "claude-code")
    assert settings.read_bytes() == original
    assert not world.json("agents", "list")[0]["connected"]


def test_a_foreign_hook_inside_our_group_survives(world, settings):
    world.run("agents", "connect", "claude-code")
    data = json.loads(settings.read_text())
    data["hooks"]["Stop"][0]["hooks"].append(FOREIGN)
    settings.write_text(json.dumps(data))
    assert "Your own Stop hook" in world.run("agents", "disconnect", "claude-code").stderr
    assert commands(settings) == [FOREIGN["command"]]


@pytest.mark.parametrize(
    "line, is_ours",
    [
        ("aisquare hook a-later-one --agent codex > /dev/null 2>&1", True),
        ("AISQUARE_HOME=/data uv run aisquare hook stop", True),
        ("/Users/A B/bin/aisquare hook session-start", True),
        ("/bin/python /src/manage.py hook loop-end --agent=antigravity", True),
        ("'/a b/python' -I -S '/a b/hookstart.py' hook stop || '/a b/aisquare' hook stop", True),
        ("A=1 /python -I -S /hookstart.py hook stop || A=1 /aisquare hook stop || true", True),
        ("/python -I -S /hookstart.py hook stop || /aisquare hook stop && make lint", False),
        ("/python -I -S /theirs.py hook stop || /aisquare hook stop", False),
        ("logger -t aisquare hook fired", False),
        ("echo aisquare hook stop is done", False),
        ("aisquare hook stop\nmake lint", False),
        ("make lint\naisquare hook stop", False),
        ("make lint & aisquare hook stop", False),
    ],
)
def test_a_hook_is_ours_only_if_it_runs_us_and_nothing_else(line, is_ours):
    assert bool(commandlines.our_words(line)) == is_ours


def test_variables_that_the_user_set_for_our_hook_survive_an_upgrade(world, settings):
    line = 'AISQUARE_HOME="$HOME/my data" A=1 /gone/aisquare hook stop'
    settings.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [{"command": line}]}]}}))
    world.run("upgrade")
    kept = [one for one in commands(settings) if one.startswith(line.partition("/gone")[0])]
    assert len(kept) == 1 and "/gone" not in kept[0]
    assert kept[0].count(line.partition("/gone")[0]) == 2


def rewrite(file, change):
    data = json.loads(file.read_text())
    for entry in (e for event in data["hooks"].values() for g in event for e in g["hooks"]):
        entry["command"] = change(entry["command"])
    file.write_text(json.dumps(data))


@pytest.mark.parametrize(
    "agent, name, is_kept",
    [("claude-code", ".claude/settings.json", False), ("codex", ".codex/hooks.json", True)],
)
@pytest.mark.slow
def test_lines_with_no_direct_start_are_healthy_and_codex_keeps_them(world, agent, name, is_kept):
    file = world.home / name
    file.parent.mkdir()
    world.run("agents", "connect", agent)
    direct = commands(file)
    assert all((" -I -S " in line) != ("hook wait" in line) for line in direct)
    rewrite(file, commandlines.without_direct_start)
    plain = commands(file)
    [status] = world.json("agents", "status", agent)
    assert status["connected"] and not status["problems"]
    world.run("upgrade")
    assert commands(file) == (plain if is_kept else direct)
    rewrite(file, commandlines.without_direct_start)
    world.run("agents", "disconnect", agent)
    assert not file.exists() or "aisquare" not in file.read_text()


def test_a_hook_falls_back_on_the_command_and_never_blocks_when_its_files_are_gone(world, settings):
    world.run("agents", "connect", "claude-code")
    world.remember("Prices are in cents")
    line = commands(settings)[0]
    no_command = line.replace(str(world.program), "/gone/aisquare")
    for changed, code in [
        (no_command, 0),
        (line.replace("/hookstart.py", "/gone/hookstart.py"), 0),
        (line.replace(sys.executable, "/gone/python"), 0),
        (no_command.replace("/hookstart.py", "/gone/hookstart.py"), 127),
    ]:
        done = subprocess.run(
            ["sh", "-c", changed],
            input=json.dumps({"session_id": CODER, "source": "startup"}).encode(),
            env=world.env | {"AISQUARE_RESIDENT": "0"},
            cwd=world.repo,
            capture_output=True,
        )
        assert (done.returncode, done.stdout.count(b"Prices are in cents")) == (code, not code)


def test_a_direct_start_of_another_installation_is_reported(world, settings):
    world.run("agents", "connect", "claude-code")
    other = world.home / "hookstart.py"
    rewrite(settings, lambda line: line.replace(str(commandlines._HOOKSTART), str(other)))
    assert not world.json("agents", "status", "claude-code")[0]["problems"]
    other.touch()
    [problem] = world.json("agents", "status", "claude-code")[0]["problems"]
    assert commandlines.OTHER_INSTALLATION in problem


def test_the_predecessors_hooks_are_replaced(world, settings):
    old = {"type": "command", "command": "/home/dev/.local/bin/aisquare hook stop"}
    settings.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [old]}]}}))
    world.run("agents", "connect", "claude-code")
    assert len(commands(settings)) == len(HOOKS)
    assert old["command"] not in commands(settings)


@pytest.mark.parametrize("text", ['{\n"a": 1,\n// note\n}', '{\n\n"hooks": []}'])
def test_settings_that_cannot_be_merged_are_left_untouched(world, settings, text):
    settings.write_text(text)
    problem = world.json("agents", "connect", "claude-code", code=1)
    assert (problem["error"], "line 3" in problem["message"]) == ("invalid_file", True)
    assert settings.read_text() == text


def test_a_link_stays_a_link_and_keeps_its_mode(world, settings):
    target = world.home / "dotfiles.json"
    target.write_text("{}")
    target.chmod(0o640)
    settings.symlink_to(target)
    world.run("agents", "connect", "claude-code")
    assert settings.is_symlink() and stat.S_IMODE(target.stat().st_mode) == 0o640
    assert len(commands(target)) == len(HOOKS)


def test_config_dir_beats_the_environment_and_each_is_tracked(world):
    env = {"CLAUDE_CONFIG_DIR": str(world.home / "one")}
    assert world.error("agents", "connect", "claude-code") == "not_installed"
    world.run("agents", "connect", "claude-code", "--config-dir", "~/two", env=env)
    assert not (world.home / "one").exists()
    assert world.json("agents", "scan")[0]["config_dirs"] == [str(world.home / "two")]
    world.run("agents", "disconnect", "claude-code", "--config-dir", "~/two")
    assert not (world.home / "two").exists()


def test_claude_md_is_searchable_and_shared_but_not_sent_back(world, settings):
    source = world.home / "AGENTS.md"
    source.write_text("# Style\n\n- Short commits\n- No emoji\n")
    (settings.parent / "CLAUDE.md").symlink_to(source)
    assert world.json("agents", "connect", "claude-code")["imported"] == 2
    assert world.texts("search", "commits") == ["Short commits"]
    assert "Short commits" not in world.start()
    assert "Short commits" in world.json("inject")["block"]
    source.write_text("# Style\n\n- Short commits\n- Some emoji\n")
    assert world.json("agents", "connect", "claude-code")["imported"] == 1
    assert world.texts("search", "emoji") == ["Some emoji"]


def test_a_whole_session_leaves_no_litter(world):
    world.run("init", "--agent", "claude-code")
    world.start(PLANNER, "planner")
    world.start(CODER, "coder")
    world.add_task("Wire auth")
    world.prompt()
    for name in ("notification", "stop", "session-end"):
        world.hook(name)
    assert world.git("status", "--ignored", "--porcelain") == ""
