"""What `team start` plans, and what it refuses before it changes anything."""

import shutil
import socket
from argparse import ArgumentTypeError
from contextlib import nullcontext

import pytest

from aisquare_site.management.commands.team import token_count
from bus.fleet.teams import plans
from memory.core.errors import AisquareError
from tests.bus.fleet import standin
from tests.inprocess import InProcess
from tests.world import CODER, inside


@pytest.mark.parametrize(
    ("choices", "clients"),
    [
        ([], "claude-code claude-code claude-code claude-code claude-code"),
        (["Coder=Codex", "runner = gemini"], "claude-code codex codex codex gemini"),
        (["coder=codex", "coder=claude"], "claude-code codex claude-code codex claude-code"),
        (
            ["coder-2=gemini", "coder=codex", "planner=codex"],
            "codex codex gemini codex claude-code",
        ),
    ],
)
def test_clients_are_chosen_for_a_role_or_an_agent(choices, clients):
    assert list(plans.line_up(3, choices).values()) == clients.split()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"agents": ["codex"]}, "names no role"),
        ({"agents": ["coder-3=codex"]}, "no role or agent 'coder-3'"),
        ({"agents": ["coder=cursor"]}, "Use one of claude-code, codex, gemini"),
        ({"agents": ["runner=codex,gemini"]}, "more clients"),
        ({"fallback": ["vim"]}, "no client"),
        ({"coders": 33}, "at most 32"),
        ({"into": "nowhere"}, "nowhere"),
        ({"review": True}, "--check"),
        ({"request": "x" * 20_001}, "Shorten it"),
        ({"setup": "TOKEN=ghp_" + "a1B2" * 9 + " make"}, "secret"),
    ],
)
def test_a_bad_option_is_named(store, monkeypatch, options, cause):
    standin.install(store)
    monkeypatch.setenv("PATH", store.env["PATH"])
    with pytest.raises(AisquareError, match=cause):
        plans.make(plans.TeamOptions(**options))


def test_no_port_is_given_that_a_server_or_another_team_has(store, monkeypatch):
    standin.install(store)
    monkeypatch.setenv("PATH", store.env["PATH"])
    _, first, second, _ = (agent.port for agent in plans.make(plans.TeamOptions()).agents)
    with socket.create_server(("127.0.0.1", first)):
        ports = {agent.port for agent in plans.make(plans.TeamOptions(), [second]).agents}
    assert len(ports - {first, second}) == 4


@pytest.mark.slow
def test_what_is_missing_is_named_and_nothing_changes(fresh):
    programs, empty = fresh.home / "programs", fresh.home / "empty"
    programs.mkdir()
    empty.mkdir()
    (programs / "git").symlink_to(shutil.which("git"))

    def refusal(**options):
        env = {"PATH": str(programs)} | options.pop("env", {})
        return fresh.json("team", "start", "Add refunds", code=1, env=env, **options)["message"]

    assert "tmux" in refusal()
    (programs / "tmux").symlink_to(shutil.which("tmux"))
    assert "git init" in refusal(cwd=empty)
    fresh.git("init", cwd=empty)
    assert "first commit" in refusal(cwd=empty)
    assert "`claude` is not on PATH" in refusal()
    (programs / "claude").symlink_to(shutil.which("true"))
    assert "agents connect claude-code" in refusal()
    assert "inside this checkout" in refusal(env={"AISQUARE_HOME": "data"})
    assert "Only a person" in refusal(env=inside(CODER))
    plan = fresh.json("team", "start", "--dry-run", "--coders=3", env={"PATH": str(programs)})
    assert len(plan["agents"]) == 5 and plan["into"] == "main"
    assert not fresh.data.exists() and not (fresh.repo / "data").exists()
    assert len(fresh.git("worktree", "list").splitlines()) == 1


@pytest.mark.parametrize(
    ("typed", "count"),
    [("500,000", 500_000), ("1_000", 1_000), ("500K", 500_000), ("2.5m", 2_500_000)]
    + [(typed, None) for typed in ("1,5m", "1.000", "0", "-1", "1e6", "lots")],
)
def test_a_budget_is_read_or_refused(typed, count):
    with nullcontext() if count else pytest.raises(ArgumentTypeError):
        assert token_count(typed) == count


def test_a_team_is_not_started_on_another_projects_bus(store):
    standin.install(store)
    world = InProcess(store)
    world.remember("Posts are Markdown", cwd=store.new_repo("blog"))
    refusal = world.json("team", "start", code=1, env={"AISQUARE_PROJECT": "blog"})
    assert "the project blog" in refusal["message"]
