import json
import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest
from django.db import connection

from bus.tui import clock, panes, reader
from memory.core import caller
from tests.bus.tui.crew import Crew
from tests.world import CODER, PLANNER, RUNNER

MARKUP = "[/api/users] list[str] <b> [@click=app.quit]x[/] $error"

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def crew(store):
    return Crew(store)


async def test_an_empty_board_says_what_to_do_and_fills_when_the_team_starts(crew):
    async with crew.watching() as board:
        assert "AISQUARE_ROLE=coder claude" in board.text
        assert "aisquare task add" in board.text
        await board.press("enter", "o", "c", "v", "escape", "tab", "enter")
        await crew.start(CODER)
        await crew.add("Wire auth")
        shown = await board.press("r")
        assert "bbbbbbbb coder ▶ working" in shown
        assert "user added" in shown


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_a_full_team_fits_with_holders_and_needs_in_sight(crew, size):
    for letter in "abcde":
        await crew.start(letter * 36)
    first = await crew.add("長いタイトル " * 25)
    await crew.claim(first, "a" * 36)
    await crew.add("Ship it", needs=[first.uid])
    await crew.say(*(f"note {n}" for n in range(60)))
    async with crew.watching(size) as board:
        for expected in ("eeeeeeee", "aaaaaaaa, 2h left", f"needs {first.short_id}", "note 59"):
            assert expected in board.text
        assert (board.app.feed.region.x > 0) == (size[0] > 100)
        await board.pilot.resize_terminal(20, 6)
        await board.pilot.resize_terminal(100, 30)
        assert "note 59" in await board.press()


async def test_no_feed_line_is_lost_or_doubled_while_reads_and_writes_race(crew):
    notes = [f"note {n}" for n in range(60)]
    async with crew.watching() as board:
        for start in range(0, 60, 3):
            board.app.action_poll()
            await crew.say(*notes[start : start + 3])
            board.app.action_poll()
        await board.press("r")
        assert board.feed == notes
        assert board.app.feed.option_count == 60


async def test_a_flood_leaves_the_newest_lines_without_a_gap(crew, monkeypatch):
    monkeypatch.setattr(reader, "FEED_KEPT", 10)
    monkeypatch.setattr(panes, "FEED_KEPT", 10)
    monkeypatch.setattr(panes, "FEED_SLACK", 2)
    notes = [f"note {n}" for n in range(45)]
    async with crew.watching() as board:
        for start, end in ((0, 8), (8, 15), (15, 45)):
            await crew.say(*notes[start:end])
            await board.press("r")
            assert board.feed == notes[:end][-10:]


async def test_the_selection_stays_on_its_task_when_others_come_and_go(crew):
    tasks = [await crew.add(f"Task {n}") for n in range(12)]
    async with crew.watching() as board:
        await board.press("tab", "end", "up")
        await crew.add("Urgent", priority=9)
        await crew.add("More urgent", priority=10)
        await crew.move(tasks[0], "drop")
        await board.press("r")
        assert board.app.tasks.selected.subject.key == tasks[10].uid
        await crew.move(tasks[10], "drop")
        await board.press("r")
        assert board.app.tasks.selected.subject.key == tasks[11].uid


async def test_the_feed_holds_still_while_it_is_read_and_a_follows_it_again(crew):
    await crew.say(*(f"old {n}" for n in range(40)))
    async with crew.watching() as board:
        await board.press("b", "up")
        assert "Sessions" not in board.text
        await crew.say("the latest")
        assert "the latest" not in await board.press("r")
        assert board.app.feed.selected.body.plain.endswith("old 38")
        assert "the latest" in await board.press("a")
        assert "Sessions" in await board.press("b")


async def test_the_bell_rings_once_for_each_call_and_the_caller_comes_first(crew):
    await crew.start(PLANNER, "planner")
    await crew.start(RUNNER, "runner")
    async with crew.watching() as board:
        assert not board.rings
        await crew.call(RUNNER, "May I deploy?")
        await board.press("r")
        assert "NEEDS YOU May I deploy?" in (await board.press("r")).splitlines()[2]
        assert len(board.rings) == 1
        await crew.answer(RUNNER)
        await crew.call(RUNNER, "May I again?")
        await board.press("r")
        assert len(board.rings) == 2
        await crew.answer(RUNNER)
        assert "NEEDS YOU" not in await board.press("r")
        assert len(board.rings) == 2


async def test_a_click_opens_a_task_with_its_history_which_stays_live(crew):
    await crew.start(CODER)
    task = await crew.add("Wire auth", detail="JWT, 15 minutes")
    await crew.claim(task, CODER)
    async with crew.watching() as board:
        await board.pilot.click("#tasks", offset=(20, 1))
        shown = await board.press()
        assert "JWT, 15 minutes" in shown
        assert "coder claimed" in shown
        await crew.move(task, "reopen", "Login returns 500")
        board.app.action_poll()
        assert "user reopened: Login returns 500" in await board.press()
        assert "Sessions" in await board.press("q")
        assert board.app.is_running


async def test_enter_shows_what_a_session_holds_and_all_of_a_long_note(crew):
    await crew.start(CODER)
    task = await crew.add("Wire auth")
    await crew.claim(task, CODER)
    await crew.say("word " * 150 + "THE END")
    async with crew.watching() as board:
        assert "THE END" not in board.text
        assert f"holds      {task.short_id} Wire auth" in await board.press("enter")
        assert "THE END" in await board.press("escape", "shift+tab", "enter")


async def test_d_swaps_open_tasks_for_finished_ones(crew):
    await crew.move(await crew.add("Old idea"), "drop")
    await crew.add("New idea")
    async with crew.watching() as board:
        for key, title in (("r", "New idea"), ("d", "Old idea"), ("d", "New idea")):
            await board.press(key)
            assert [row.body.plain for row in board.app.tasks.rows] == [title]


async def test_stored_text_is_never_markup_on_any_screen(crew):
    file = crew.world.home / "[bold]t.jsonl"
    said = f"{MARKUP}\x1b[2J\x1b]0;title\x07"
    file.write_text(json.dumps({"type": "user", "message": {"content": said}}))
    await crew.start("[/x]", "[/role]", file)
    await crew.focus("[/x]", said)
    await crew.claim(await crew.add(said, detail=said), "[/x]")
    await crew.say(said, session="[/x]")
    async with crew.watching((240, 40)) as board:
        assert "[/x] [/role]" in board.text
        for key in ("enter", "o", "v") * 3:
            shown = await board.press(key)
            assert MARKUP in shown
            assert not {"\x1b", "\x07"} & set(shown)
            await board.press("escape", *["tab"] * (key == "v"))


async def test_o_explains_when_there_is_no_transcript(crew):
    await crew.start(CODER, transcript=crew.world.home / "gone.jsonl")
    await crew.start(RUNNER)
    async with crew.watching((200, 24)) as board:
        assert "client writes it" in " ".join((await board.press("o")).replace("│", "").split())
        assert "named no transcript" in await board.press("o", "down", "o")
        assert "No agent's session" in await board.press("o", "shift+tab", "o")


async def test_c_copies_the_line_or_what_was_selected(crew):
    await crew.say("first\nsecond line")
    async with crew.watching() as board:
        await board.press("b", "c")
        assert board.app.clipboard.endswith("user notes: first\n    second line")
        await board.press("v", "down", "end", *["shift+left"] * 4, "c")
        assert board.app.clipboard == "line"


async def test_a_theme_is_remembered_only_once_it_is_chosen(crew):
    (crew.world.data / "board-theme").write_bytes(b"\xff\x00 no such theme")
    async with crew.watching() as board:
        default = board.app.theme
        await board.press("t", "up")
        assert board.app.theme != default
        await board.press("escape")
        assert board.app.theme == default
        await board.press("t", "up", "enter")
        chosen = board.app.theme
    async with crew.watching() as board:
        assert board.app.theme == chosen != default


async def test_screenshots_go_to_the_callers_home_and_not_the_repository(crew):
    await crew.add("Draw <me>")
    elsewhere, who = crew.world.home / "[other]", caller.current()
    who.env = {**who.env, "AISQUARE_HOME": str(elsewhere)}
    with caller.serving(who):
        async with crew.watching() as board:
            await board.press("s", "s")
    files = list((elsewhere / "screenshots").iterdir())
    assert len(files) == 2
    assert "Draw\xa0<me>" in "".join(ElementTree.parse(files[0]).getroot().itertext())
    assert 'url("http' not in files[0].read_text()
    assert files[0].stat().st_mode & 0o077 == 0
    assert crew.world.git("status", "--porcelain", "--ignored") == ""


async def test_a_home_that_cannot_be_written_is_reported_and_not_fatal(crew):
    (crew.world.data / "screenshots").touch()
    async with crew.watching() as board:
        await board.press("s")
        assert "Not saved" in await board.press()


async def test_leaving_in_the_middle_of_a_read_is_no_error(crew):
    await crew.start(CODER)
    async with crew.watching() as board:
        await board.press("enter")
        may_go_on, opened = threading.Event(), board.app.source.opened
        board.app.source.opened = lambda: may_go_on.wait(30) and opened()
        board.app.action_poll()
        await board.pilot.press("r", "escape", "q")
    may_go_on.set()
    assert board.app.return_code == 0


@pytest.fixture
def unopened(crew):
    """No other process can lock a store outright while this one has it open."""
    connection.close()
    return crew


async def test_a_locked_store_keeps_the_board_up_until_it_can_catch_up(unopened, monkeypatch):
    monkeypatch.setattr(reader, "LOCK_WAIT_S", 0.01)
    await unopened.say("before")
    async with unopened.watching() as board:
        with closing(sqlite3.connect(unopened.world.database, isolation_level=None)) as other:
            other.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
            shown = await board.press("r")
            assert "has the store locked" in shown
            assert "before" in shown
        await unopened.say("after")
        assert "locked" not in await board.press("r")
        assert board.feed == ["before", "after"]


@pytest.mark.parametrize(("zone", "shown"), [("Asia/Tokyo", "21:00"), (":UTC", "12:00")])
def test_times_are_on_the_users_clock(monkeypatch, zone, shown):
    monkeypatch.setenv("TZ", zone)
    assert clock.full(datetime(2025, 3, 1, 12, tzinfo=UTC)) == f"2025-03-01 {shown}:00"
