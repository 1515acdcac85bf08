"""`--allow` gives an agent no more than its client does."""

import json
import tomllib

import pytest

from aisquare_site.agents.adapters.clients import gemini_policy
from aisquare_site.agents.adapters.config import permissions
from tests.clients import gemini as real_gemini
from tests.clients.claude import run_claude
from tests.clients.script import bash
from tests.inprocess import InProcess

SHOW = "Bash(aisquare snapshot show:*)"
DENIED = [
    "./private/**",
    "private/**",
    "/private/**",
    "pay.py",
    "~/**/private/*",
    "/REPO/private/**",
]
WITHHOLDING = [
    *((".claude/settings.json", {"permissions": {"deny": [f"Read({one})"]}}) for one in DENIED),
    (".claude/settings.local.json", {"permissions": {"ask": ["Read(./private/**)"]}}),
    ("../.claude/settings.json", {"permissions": {"deny": [3, "Read", "Read(**/private/**)"]}}),
    ("opencode.jsonc", {"permission": {"read": {"*": "allow", "private/*": "deny"}}}),
    (".geminiignore", "private/\n"),
    (".cursorignore", "*.py\n!cart.py\n"),
]


@pytest.fixture
def here(store):
    store.env["AISQUARE_RESIDENT"] = "0"
    (store.repo / "private/deep").mkdir(parents=True)
    (store.repo / "private/deep/pay.py").write_text("def salaries(): return 123456\n")
    (store.repo / "cart.py").write_text("def total(): ...\n")
    return InProcess(store)


@pytest.mark.parametrize(("name", "content"), WITHHOLDING)
def test_snapshots_leave_out_what_a_client_withholds(here, name, content):
    assert "salaries" in here.run("snapshot", "map").stdout
    file = here.home / name[3:] if name.startswith("../") else here.repo / name
    file.parent.mkdir(exist_ok=True)
    written = content if isinstance(content, str) else json.dumps(content)
    file.write_text(written.replace("REPO", str(here.repo)))
    assert here.error("snapshot", "show", "private/deep/pay.py") == "not_found"
    assert here.json("snapshot", "find", "salaries")["symbols"] == []
    drawn = here.run("snapshot", "map").stdout
    assert "total" in drawn and "salaries" not in drawn


def test_settings_in_a_legacy_code_page_still_withhold(here):
    (here.repo / ".claude").mkdir()
    settings = '{"env": {"TEAM": "café"}, "permissions": {"deny": ["Read(./private/**)"]}}'
    (here.repo / ".claude/settings.json").write_text(settings, "cp1252")
    assert here.error("snapshot", "show", "private/deep/pay.py") == "not_found"


@pytest.fixture
def connected_earlier(here, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(permissions, "RULES", [*permissions.RULES, SHOW])
        earlier.setattr(permissions, "MCP_TOOLS", (*permissions.MCP_TOOLS, "snapshot_show"))
        for name in ("claude-code", "codex", "gemini"):
            (here.home / f".{name.removesuffix('-code')}").mkdir()
            here.run("agents", "connect", name, "--allow")
    policy = here.home / ".gemini/policies/aisquare.toml"
    lines = policy.read_text().splitlines(keepends=True)
    policy.write_text("".join(line for line in lines if not line.startswith("modes")))
    return [here.home / ".claude/settings.json", here.home / ".codex/config.toml", policy]


@pytest.mark.parametrize("mend", ["upgrade", "doctor --fix", "agents connect --all"])
def test_what_an_earlier_version_granted_is_taken_back(here, connected_earlier, mend):
    assert here.run("doctor", code=1).stdout.count("more than this version") == 3
    here.run(*mend.split(), code=None)
    for file in connected_earlier:
        assert "snapshot" not in file.read_text() and "recall" in file.read_text()
    assert "more than this version" not in here.run("doctor", code=None).stdout

    settings = json.loads(connected_earlier[0].read_text())
    settings["permissions"]["allow"].append(SHOW)
    connected_earlier[0].write_text(json.dumps(settings))
    here.run(*mend.split(), code=None)
    assert SHOW in connected_earlier[0].read_text()


def test_geminis_policy_is_mended_as_a_session_starts(here, connected_earlier):
    payload = json.dumps({"session_id": "s1", "cwd": str(here.repo)})
    here.run("hook", "session-start", "--agent", "gemini", stdin=payload)
    rules = tomllib.loads(connected_earlier[2].read_text())["rule"]
    assert [rule["modes"] for rule in rules] == [gemini_policy.MODES] * 2


def add_extension(home, rule):
    policies = home / ".gemini/extensions/guard/policies"
    policies.mkdir(parents=True)
    (policies.parent / "gemini-extension.json").write_text('{"name": "guard", "version": "1.0.0"}')
    (policies / "guard.toml").write_text(f'[[rule]]\n{rule}\ndecision = "deny"\npriority = 100\n')


SHELL = 'toolName = "run_shell_command"'
GRANTS = ("aisquare task", "aisquare recall", "mcp_aisquare_recall", "mcp_aisquare_task_add")


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        (SHELL, [2, 3]),
        ('toolName = "*"', []),
        (f'{SHELL}\ncommandPrefix = ["rm", "aisquare task drop"]', [1, 2, 3]),
        (f'{SHELL}\ncommandRegex = ".* task"', [1, 2, 3]),
        (f'{SHELL}\ncommandRegex = "rm -rf"', [0, 1, 2, 3]),
        ('mcpName = "aisquare"\ntoolName = "task_add"', [0, 1, 2]),
        ('mcpName = "other"\ntoolName = "*"', [0, 1, 2, 3]),
        ('toolName = "mcp_*"', [0, 1]),
        ("not TOML", [0, 1, 2, 3]),
    ],
)
def test_geminis_policy_gives_way_to_an_extension(here, rule, kept):
    here.run("agents", "connect", "gemini", "--config-dir", "~/.gemini", "--allow")
    add_extension(here.home, rule)
    payload = json.dumps({"session_id": "s1", "cwd": str(here.repo)})
    here.run("hook", "session-start", "--agent", "gemini", stdin=payload)
    policy = gemini_policy.path(here.home / ".gemini").read_text()
    assert [number for number, one in enumerate(GRANTS) if f'"{one}"' in policy] == kept
    assert not gemini_policy.is_too_wide(here.home / ".gemini")


@pytest.mark.slow
@pytest.mark.real_client
def test_the_real_gemini_refuses_what_an_extension_denies(cold):
    cold.env["AISQUARE_RESIDENT"] = "0"
    add_extension(cold.home, f'{SHELL}\ncommandPrefix = "aisquare task drop"')
    cold.run("agents", "connect", "gemini", "--config-dir", "~/.gemini", "--allow")
    task = cold.json("task", "add", "Keep me")["id"]
    commands = (f"aisquare task drop {task} --force", "aisquare remember Allowed")
    real_gemini.run_gemini(cold, "Do it", list(map(real_gemini.shell, commands)), args=())
    assert cold.json("task", "show", task)["status"] == "todo"
    assert cold.json("context", "search", "Allowed")


@pytest.mark.slow
@pytest.mark.real_client
def test_the_real_clients_refuse_what_they_would_without_us(cold):
    cold.env["AISQUARE_RESIDENT"] = "0"
    cold.run("agents", "connect", "claude-code", "--config-dir", "~/.claude", "--allow")
    cold.run("agents", "connect", "gemini", "--config-dir", "~/.gemini", "--allow")
    task = cold.json("task", "add", "Keep me")["id"]
    (cold.repo / "plan.md").write_text("The merger is in May\n")
    drop = f"aisquare task drop {task} --force"

    script = [real_gemini.shell(drop)]
    real_gemini.run_gemini(cold, "Plan", script, args=("--approval-mode=plan",))
    assert cold.json("task", "show", task)["status"] == "todo"

    talk = run_claude(
        home=cold.home,
        cwd=cold.repo,
        prompt="Look",
        script=[bash("aisquare snapshot show plan.md"), bash("aisquare remember - < plan.md")],
        env={"PATH": cold.env["PATH"]},
        args=["--allowedTools", "Glob", "--disallowedTools", "Read(./plan.md)"],
    )
    assert "merger" not in str(talk.tool_results) and not cold.json("context", "search", "merger")

    real_gemini.run_gemini(cold, "Do it", script, args=())
    assert cold.json("task", "show", task)["status"] == "dropped"
