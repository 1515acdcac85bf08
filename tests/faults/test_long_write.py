"""While another process holds the write lock, reads answer and no hook's record is lost."""

import os
import shutil
import sqlite3
from contextlib import closing, contextmanager

import pytest

from aisquare_site.management.commands import hook
from aisquare_site.tools import briefing
from bus import tools as bus_tools
from bus.models import Session
from memory import tools
from memory.store import busy
from tests.faults.planting import plant
from tests.world import CODER, OTHER_CODER, PLANNER, inside

pytestmark = pytest.mark.sqlite

KEY = "ghp_" + "a1B2c3D4e5" * 4


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(hook, "LOCK_WAIT_S", 0.01)
    monkeypatch.setattr(busy, "PATIENCE_S", 0.01)


@contextmanager
def locked(world):
    with closing(sqlite3.connect(world.database)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def test_every_read_answers(here):
    reads = plant(here, "zebra stripes")
    here.remember("The herd is counted twice", "--file", "herd.py")
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(here.repo / "herd.py")}}
    with locked(here):
        for read in [*reads, ("inject",), ("context", "export")]:
            assert "zebra" in here.run(*read, env=inside(OTHER_CODER)).stdout, read
        for tool in (briefing, bus_tools.team_board, tools.entry_list):
            assert "zebra" in tool()
        assert "Mind zebra" in here.hook(
            "pre-tool-use", tool_name="Bash", tool_input={"command": "make all"}
        )
        assert "zebra" in here.hook("subagent-start", agent_id="one")
        warned = here.hook("pre-tool-use", **edit)
        assert "counted twice" in warned and PLANNER[:8] in warned


def test_a_whole_turn_is_recorded_afterwards_in_order_and_once(here):
    here.start(role="coder")
    with locked(here):
        told = here.prompt(prompt=f"Never push to main.\n\nThe key is {KEY}")
        here.edit_file(CODER, "pay.py")
        here.hook("stop", last_assistant_message=f"Paid with {KEY}")
        here.prompt(PLANNER, "From a session that began meanwhile")
    assert 'standing rule for later sessions: "Never push to main' in told
    assert not here.files_holding(KEY)
    waiting = here.data / "deferred"
    shutil.copytree(waiting, here.home / "copy")
    assert "warning" not in here.start(OTHER_CODER)
    assert not list(waiting.iterdir())
    # As if that hook had been killed before it removed the files.
    shutil.copytree(here.home / "copy", waiting, dirs_exist_ok=True)
    here.hook("stop", OTHER_CODER)

    assert [prompt["text"][:10] for prompt in here.json("log")] == ["From a ses", "Never push"]
    assert [rule["status"] for rule in here.json("rule", "list")] == ["active"]
    (turn,) = here.json("context", "list", "--kind", "activity")
    assert turn["files"] == ["pay.py"] and turn["text"].startswith("Paid with [redacted")
    assert Session.objects.get(pk=CODER).is_idle


def test_an_import_ends_by_giving_back_the_claims_of_a_session_that_left(here):
    here.start(role="coder")
    task = here.add_task("Wire auth")
    here.run("task", "claim", task, env=inside(CODER))
    with locked(here):
        here.hook("session-end", reason="other")
    (here.home / "notes.md").write_text("- A fact\n")
    here.run("import", here.home / "notes.md")
    assert here.json("task", "show", task)["status"] == "todo"


def test_a_claim_outlasts_a_clear_that_could_not_be_recorded(here):
    client = {"CLAUDE_PID": str(os.getpid())}
    here.start(role="coder", env=client)
    here.run("task", "claim", here.add_task("Wire auth"), env=inside(CODER))
    with locked(here):
        here.hook("session-end", reason="clear", env=client)
        here.start(OTHER_CODER, source="clear", env=client)
    told = here.prompt(OTHER_CODER, env=client)
    assert "role coder" in told and "Wire auth" in told
    assert [task["claimed_by"] for task in here.json("task", "list")] == [OTHER_CODER]


def test_nothing_typed_with_capture_off_waits_in_a_file(here):
    here.start()
    here.run("capture", "pause")
    with locked(here):
        assert here.prompt(prompt="Never tell of the zebra") == ""
    assert not here.files_holding("zebra")


def test_a_damaged_file_is_reported_and_holds_up_no_hook(here):
    (here.data / "deferred").mkdir()
    (here.data / "deferred/hook_1.json").write_text("{")
    here.prompt(prompt="Still recorded")
    assert [prompt["text"] for prompt in here.json("log")] == ["Still recorded"]
    assert "a deferred hook" in here.start(PLANNER)


@pytest.mark.slow
def test_the_installed_hook_defers_past_the_resident(world):
    world.start()
    with locked(world):
        world.prompt(prompt="Typed meanwhile")
    world.prompt(prompt="Typed later")
    assert [prompt["text"] for prompt in world.json("log")] == ["Typed later", "Typed meanwhile"]
