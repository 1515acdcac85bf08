"""The board says only what is so, and hides no question."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_every_question_has_its_own_box_in_reach(board, team):
    team.start(team.coder, "coder")
    task, ask = team.add_task("Wire auth"), ["--kind=question", "--to=human", "--as", team.coder]
    team.run("note", "Which of these? " * 200, "--task", task, *ask)
    for number in range(6):
        team.run("note", f"Question {number}?", *ask)
    boxes = board.page.locator(".question-box")
    expect(boxes).to_have_count(7)
    expect(boxes.first).to_contain_text("about Wire auth")
    for width in (1360, 390):
        board.page.set_viewport_size({"width": width, "height": 800})
        assert board.page.evaluate("questions.scrollHeight <= questions.clientHeight")
        expect(boxes.first.get_by_role("textbox")).to_be_in_viewport()
    boxes.last.get_by_role("textbox").fill("Yes")
    boxes.last.get_by_role("button", name="Answer").click()
    expect(boxes).to_have_count(6)
    expect(boxes.last).to_contain_text("Question 4?")


def test_a_board_that_is_refused_its_project_does_not_say_offline(own_board):
    page = own_board.page
    # What the server answers a member who was taken off the project.
    page.route("**/board/*", lambda route: route.fulfill(status=404))
    page.reload()
    expect(own_board.connection).to_have_text("No access")
    assert "Offline" not in page.title() + page.inner_text("#outage")
