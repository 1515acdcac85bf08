"""A person reads a diff in the browser, comments on it, sends it back, and approves it."""

import pytest
from playwright.sync_api import expect

from tests.browser import follow
from tests.bus.code.crew import Agent

pytestmark = pytest.mark.browser

CART = "".join(f"line {number}\n" for number in range(1, 21))
MARKUP = "<img src=x onerror=alert(1)></code>"


@pytest.fixture
def author(team):
    Agent(team, team.planner, "planner", team.repo).commit({"cart.py": CART})
    return Agent.in_worktree(team, team.coder, "coder", f"{team.repo.name}-work")


def comment(page, line, said):
    page.locator(f"{line} > button").click()
    page.keyboard.insert_text(said)


def test_all_comments_outlast_a_reload_and_reach_whoever_goes_on(team, author, board):
    task = author.hand_in({"cart.py": CART.replace("line 7", MARKUP), "<b>.py": "new\n"})
    team.hook("session-end", team.coder, reason="other")
    page, long = board.page, "Too long for any hook. " * 500 + "The end."
    page.click(f"#{task}")
    follow(page.get_by_role("link", name="Review the diff"))
    expect(page.locator("[data-path='cart.py'] .added code")).to_have_text(MARKUP)
    page.get_by_role("button", name="Send back").click()
    expect(page.locator("#send-back")).to_contain_text("Say what is wrong")

    comment(page, "[data-path='cart.py'] .removed", "Why did\nthis go?")
    comment(page, "[data-path='<b>.py'] .added", long)
    page.fill("[name=note]", "Nearly there")
    page.reload()
    expect(page.locator(".file .comment textarea").last).to_have_value("Why did\nthis go?")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#approve")).to_contain_text("Nothing was done")
    page.get_by_role("button", name="Send back").click()
    expect(board.card(task, "todo")).to_be_visible()

    heir = Agent(team, team.coder.replace("-4000-", "-4001-"), "coder", author.top)
    told = " ".join(heir.told("claim", task).split())
    assert "Nearly there 2 comments on commit" in told
    assert f"1. <b>.py:1 > new {long} 2. cart.py:7 (a removed line" in told
    assert "> line 7 Why did this go?" in told


def test_approval_is_of_the_commit_that_was_shown(team, author, visit):
    task = author.hand_in({"cart.py": "first\n"})
    page = visit(f"/review/{task}")
    comment(page, ".added", "A draft")
    team.run("task", "reopen", task, "--reason", "Again")
    author.take(task)
    commit = author.commit({"cart.py": "second\n"})
    author.task("review", task)
    later = page.context.new_page()
    later.goto(page.url)
    expect(later.locator("#elsewhere")).to_contain_text("cart.py:1, in older code")
    later.close()

    page.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#approve")).to_contain_text(f"is now {commit[:8]}")
    page.reload()
    page.get_by_role("button", name=f"Approve {commit[:8]}").click()
    expect(page.locator("#panel")).to_be_visible()
    team.run("task", "done", task)
    team.run("team", "merge", "--check", "true", "--review")
    assert (team.repo / "cart.py").read_text() == "second\n"
    expect(visit(f"/review/{task}").locator("dl")).to_contain_text("Merged into main")
