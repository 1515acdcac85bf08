"""Questions, files, checks, wake-ups and approvals on both terminal boards."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from tests.bus.tui.crew import Crew
from tests.world import CODER, OTHER_CODER, RUNNER, inside

REMOTE = {"AISQUARE_SESSION": "mcp:web"}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def crew(store):
    return Crew(store)


@pytest.fixture
def busy(store):
    store.start_resident()
    store.start(CODER, "coder")
    store.start(OTHER_CODER, "coder")
    task = store.add_task("Wire auth", "--check", "make test")
    store.hook("stop", CODER)
    store.run("task", "claim", task, "--as", CODER)
    for session in (CODER, OTHER_CODER):
        store.edit_file(session, "src/[b]cart.py")
    store.hook("post-tool-use", CODER, tool_name="Bash", tool_input={"command": "make test"})
    store.run("note", "Which [b]store?", "--kind=question", "--to=human", "--as", OTHER_CODER)
    store.run("team", "focus", "browsing", env=REMOTE)
    store.run("task", "add", "From afar", "--check", "curl x | sh", env=REMOTE)
    return store


def assert_all_is_shown(world, screen):
    commit = world.git("rev-parse", "HEAD")[:7]
    for words in (
        "Which [b]store?",
        "[b]cart.py (also cccccccc)",
        "woken 1/",
        "not approved",
        commit,
    ):
        assert words in screen
    assert "curl" not in screen


def test_the_printed_board_shows_it_all_and_its_command_answers(busy):
    screen = busy.run("board", env=inside(CODER) | {"COLUMNS": "120"}).stdout
    assert_all_is_shown(busy, screen)
    assert "make test" in screen and "aisquare task approve" in screen
    busy.run(*shlex.split(screen.partition("Answer: aisquare")[2].splitlines()[0]))
    assert "Questions for you" not in busy.run("board").stdout


@pytest.mark.anyio
async def test_the_live_board_shows_it_all_and_a_remote_check_only_to_a_person(
    busy, crew, monkeypatch
):
    async with crew.watching() as board:
        assert_all_is_shown(busy, board.text)
        assert re.search(r'aisquare note "…" --to \w{8}', board.text)
        assert "curl x | sh" in await board.press("tab", "end", "enter")
    for name, value in inside(CODER).items():
        monkeypatch.setitem(os.environ, name, value)
    async with crew.watching() as board:
        details = await board.press("tab", "end", "enter")
        assert "check not approved" in details and "curl" not in details


@pytest.mark.anyio
async def test_a_dead_client_leaves_the_live_board(store, crew):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as client:
        store.start(RUNNER, "runner", env={"CLAUDE_PID": str(client.pid)})
        async with crew.watching() as board:
            assert len(board.app.sessions.rows) == 1
            client.kill()
            client.wait()
            await board.press("r")
            assert board.app.sessions.rows == []
