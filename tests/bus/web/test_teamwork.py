"""Questions, files, checks, wake-ups and approvals on the board."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.world import inside

pytestmark = pytest.mark.browser


def test_a_question_is_answered_in_place_and_typing_survives_updates(board, team):
    team.start(team.coder, "coder")
    team.run("note", "Which <b>store</b>?", "--kind=question", "--to=human", "--as", team.coder)
    box = board.page.locator("#questions")
    expect(box).to_contain_text("Which <b>store</b>?")
    box.get_by_role("textbox").fill("Postgre")
    expect(board.card(team.add_task("Meanwhile"), "todo")).to_be_visible()
    board.page.keyboard.type("SQL\n")
    expect(box).to_be_hidden()
    answer = team.json("team", "log")[-1]["payload"]
    assert (answer["text"], answer["actor"]) == ("PostgreSQL", "person")
    assert answer["to_session"] == team.coder
    expect(board.session(team.coder)).not_to_contain_text("NEEDS YOU")


def test_a_check_is_followed_from_the_form_to_its_commit(board, team):
    team.start(team.coder, "coder")
    board.page.keyboard.press("n")
    board.submit(title="Wire auth", check="make")
    task = team.json("task", "list")[0]["id"]
    expect(board.card(task, "todo")).to_contain_text("check not run")
    board.begin(task, "Edit")
    board.submit(check="make test")
    team.run("task", "claim", task, "--as", team.coder)
    ran = {"tool_name": "Bash", "tool_input": {"command": "make test"}}
    team.hook("post-tool-use", team.coder, **ran, hook_event_name="PostToolUseFailure")
    expect(board.card(task, "doing")).to_contain_text("check failed")
    team.hook("post-tool-use", team.coder, **ran)
    team.edit_file(team.coder, "auth.py")
    expect(board.card(task, "doing")).to_contain_text("check outdated")
    expect(board.panel).to_contain_text("auth.py")
    team.hook("post-tool-use", team.coder, **ran)
    team.run("task", "done", task, env=inside(team.coder))
    commit = team.git("rev-parse", "HEAD")[:7]
    expect(board.card(task, "done")).to_contain_text(f"check passed at {commit}")


def test_a_file_is_marked_while_two_live_sessions_touch_it(board, team):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as client:
        team.start(team.coder, "coder")
        team.start(team.planner, "planner", env={"CLAUDE_PID": str(client.pid)})
        for session, file in ((team.coder, "a.py"), (team.planner, "a.py"), (team.coder, "b.py")):
            team.edit_file(session, file)
        expect(board.session(team.coder).locator(".file")).to_have_text(["a.py", "b.py"])
        expect(board.page.locator("#sessions .shared")).to_have_text(["a.py", "a.py"])
        client.kill()
    board.page.reload()
    expect(board.session(team.planner)).to_be_hidden()
    expect(board.page.locator("#sessions .shared")).to_have_count(0)


def test_wake_ups_are_counted_and_a_withheld_one_is_explained(board, team):
    team.start(team.coder, "coder")
    for _ in range(4):
        team.run("note", "thanks!", "--to", team.coder, env=inside(team.planner))
        team.hook("stop", team.coder)
    expect(board.session(team.coder).locator(".woken")).to_contain_text("3/")
    expect(board.session(team.coder)).to_contain_text("Not woken: agents keep messaging")
    board.session(team.coder).click()
    expect(board.panel).to_contain_text("A note from you still wakes it")


def test_only_the_check_that_was_shown_is_approved(board, team):
    remote = {"env": {"AISQUARE_SESSION": f"mcp:{team.coder[:8]}"}}
    team.run("team", "focus", "browsing", **remote)
    task = team.json("task", "add", "From afar", "--check", "make test", **remote)["id"]
    expect(board.card(task, "todo")).to_contain_text("Awaits approval")
    board.begin(task, "Edit")
    board.submit(priority="2")
    board.panel.get_by_role("button", name="Approve").click()
    # The closed Edit form holds these words too.
    expect(board.form).to_be_visible()
    expect(board.form).to_contain_text("make test")
    team.run("task", "edit", task, "--check", "make other", **remote)
    board.form.locator(".primary").click()
    expect(board.form).to_contain_text("was changed meanwhile")
    expect(board.form).to_contain_text("make other")
    assert team.json("task", "show", task)["check"] is None
    board.submit()
    assert team.json("task", "show", task)["check"] == "make other"
    expect(board.card(task, "todo")).not_to_contain_text("Awaits approval")
