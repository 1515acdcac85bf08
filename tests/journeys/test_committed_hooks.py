"""A repository's own hooks, in the real clients. Copilot's are in its own journey."""

import pytest

from tests.clients import codex, gemini
from tests.clients.claude import run_claude

pytestmark = pytest.mark.real_client

FACT = "Prices are stored in cents"


def in_claude(world):
    env = {"PATH": world.env["PATH"], "AISQUARE_RESIDENT": "0"}
    return run_claude(home=world.home, cwd=world.repo, prompt="Hello", script=[], env=env)


def in_codex(world):
    (world.home / ".codex").mkdir()
    (world.home / ".codex/config.toml").touch()
    codex.trust(world)
    return codex.run_codex(world, "Hello", [])


def in_gemini(world):
    (world.home / ".gemini").mkdir()
    return gemini.run_gemini(world, "Hello", [])


CLIENTS = {"claude-code": in_claude, "codex": in_codex, "gemini": in_gemini}


@pytest.mark.parametrize("agent", CLIENTS)
def test_a_committed_hook_briefs_the_session(cold, agent):
    cold.env["AISQUARE_RESIDENT"] = "0"
    cold.run("agents", "connect", agent, "--project")
    cold.remember(FACT)
    assert FACT in CLIENTS[agent](cold).heard()
