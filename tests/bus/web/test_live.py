"""The board follows other processes, and stays out of the way of whoever uses it."""

import re
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.browser import visiting
from tests.bus.web.boards import Board
from tests.serving import serving

pytestmark = pytest.mark.browser

RECORD_NOTIFICATIONS = """
    window.notified = [];
    window.Notification = class {
        static permission = "granted";
        static requestPermission = async () => "granted";
        constructor(title, { body }) { notified.push([title, body]); }
    };
"""


def ask_for_a_person(team):
    team.hook("notification", team.coder, message="May I?", notification_type="permission_prompt")


def test_a_session_and_its_task_are_followed_from_start_to_end(board, team):
    expect(board.page.locator("#team")).to_contain_text("AISQUARE_ROLE=coder claude")
    team.start(team.coder, "coder")
    session = board.session(team.coder)
    expect(session).to_contain_text(re.compile("coder.*working.*claude-code.*main", re.S))
    task = team.add_task("Wire auth")
    expect(board.card(team.add_task("Ship", "--needs", task), "todo")).to_contain_text("Wire auth")
    team.run("task", "claim", task, "--as", team.coder)
    expect(board.card(task, "doing")).to_contain_text(re.compile(f"{team.coder[:8]}.*2h left"))
    team.hook("stop", team.coder)
    expect(session).to_contain_text("waiting")
    team.hook("session-end", team.coder, reason="other")
    expect(session).to_have_count(0)
    expect(board.card(task, "todo")).to_be_visible()
    expect(board.feed.locator(".event").first).to_contain_text("its session ended")


def test_a_lease_runs_out_without_any_write(board, team):
    task = team.add_task("Wire auth")
    team.run("task", "claim", task, env={"AISQUARE_TEAM_LEASE_MIN": "0.03"})
    expect(board.card(task, "doing")).to_contain_text("lease ran out")


def test_needs_you_is_in_the_title_and_notifies_once_if_asked_to(board, team):
    page = board.page
    page.evaluate(f"() => {{ {RECORD_NOTIFICATIONS} }}")
    team.start(team.coder, "coder")
    for wanted in ([], [[f"{team.coder[:8]} coder needs you", "May I?"]]):
        ask_for_a_person(team)
        expect(page).to_have_title(re.compile(r"^\(1\) NEEDS YOU"))
        expect(board.card(team.add_task("Another change", "--again"), "todo")).to_be_visible()
        assert page.evaluate("notified") == wanted
        team.prompt(team.coder)
        expect(page).to_have_title(f"{team.repo.name} · aisquare")
        page.click("#notify")


def test_an_update_leaves_typing_and_open_dialogs_alone(board, team):
    task = team.add_task("Wire auth")
    board.begin(task, "Note")
    board.page.keyboard.type("half thought")
    for _ in "thought":
        board.page.keyboard.press("ArrowLeft")
    team.run("task", "block", task, "--reason", "No key yet")
    expect(board.panel.locator("#history")).to_contain_text("No key yet")
    board.page.keyboard.type("a ")
    expect(board.form.locator("textarea")).to_have_value("half a thought")


def test_an_update_keeps_the_focus_and_the_readers_place(board, team):
    board.page.set_viewport_size({"width": 1200, "height": 540})
    tasks = [team.add_task(f"Task {number}") for number in range(10)]
    board.card(tasks[-1], "todo").focus()
    column, oldest = board.page.locator("#column-todo .cards"), board.feed.locator("#event-1")
    oldest.scroll_into_view_if_needed()
    scrolled, place = column.evaluate("list => list.scrollTop"), oldest.bounding_box()["y"]
    assert scrolled > 0
    expect(board.card(team.add_task("One more"), "todo")).to_be_attached()
    assert column.evaluate("list => list.scrollTop") == scrolled
    assert oldest.bounding_box()["y"] == pytest.approx(place, abs=1)
    team.run("task", "claim", tasks[-1])
    expect(board.card(tasks[-1], "doing")).to_be_focused()


def test_more_tabs_than_the_browser_has_connections_all_stay_live(own_board, team):
    boards = [board := own_board]
    for _ in range(6):
        tab = board.page.context.new_page()
        tab.goto(board.page.url)
        boards.append(Board(tab))
    boards[-1].page.keyboard.press("m")
    boards[-1].submit(text="To every tab")
    for each in boards:
        expect(each.feed.get_by_text("To every tab")).to_have_count(1)
    boards.pop(0).page.close()
    team.run("note", "After one has closed")
    for each in boards:
        expect(each.feed.locator(".event")).to_have_count(3)
    boards[-1].page.context.clear_cookies()
    expect(boards[-1].connection).to_have_text("Logged out")


def test_a_browser_without_locks_is_live_too(own_board, team):
    board = own_board
    board.page.add_init_script("delete Navigator.prototype.locks")
    board.page.reload()
    assert board.page.evaluate("navigator.locks") is None
    expect(board.card(team.add_task("Wire auth"), "todo")).to_be_visible()


def test_a_feed_that_grows_long_is_cut_where_show_earlier_goes_on(board, team):
    copies = """
        WITH RECURSIVE numbers(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < 310)
        INSERT INTO bus_event (uid, seq, {0}) SELECT uid || n, n, {0} FROM numbers, bus_event
        WHERE bus_id = ? AND seq = 1
    """
    with closing(sqlite3.connect(team.database)) as store, store:
        names = {name for _, name, *_ in store.execute("PRAGMA table_info(bus_event)")}
        store.execute(copies.format(", ".join(names - {"id", "uid", "seq"})), [team.project])
        store.execute("UPDATE bus_bus SET last_seq = 310 WHERE project_id = ?", [team.project])
    expect(board.feed.locator("#event-310")).to_be_visible()
    board.feed.get_by_role("button", name="Show earlier").click()
    expect(board.feed.locator("#event-150")).to_be_attached()
    seqs = board.feed.locator(".event").evaluate_all("all => all.map(line => +line.dataset.seq)")
    assert seqs == list(range(310, seqs[-1] - 1, -1))
    assert seqs[-1] > 1


def test_the_board_says_when_it_is_offline_or_logged_out_and_catches_up(browser, cold):
    with serving(cold) as server, visiting(browser, server.login_link()) as page:
        board = Board(page)
        page.keyboard.press("m")
        board.fill(text="Typed before the outage")
        server.process.terminate()
        server.process.wait()
        expect(page.locator("#outage")).to_contain_text("Offline since")
        expect(page).to_have_title(re.compile("^Offline"))
        page.keyboard.press("Control+Enter")
        expect(board.form).to_contain_text("The server does not answer")
        task = cold.add_task("Added meanwhile")
        with serving(cold, "--port", server.port):
            expect(board.card(task, "todo")).to_be_visible()
            expect(page.locator("#outage")).to_be_hidden()
            board.submit()
            said = ["Typed before the outage", "Added meanwhile"]
            expect(board.feed.locator(".said, .subject")).to_have_text(said)
            page.context.clear_cookies()
            page.keyboard.press("n")
            expect(board.toast).to_contain_text("You are logged out")
