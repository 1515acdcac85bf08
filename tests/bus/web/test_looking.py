"""Finding one's way about the board."""

import json
import re

import pytest
from playwright.sync_api import expect

from bus.web import overview

pytestmark = pytest.mark.browser

MARKUP = "[/api/users] list[str] <b>bold</b> \"'><img src=x onerror=alert(1)> {{ 7 }} &amp;"


def test_the_board_works_by_keyboard_alone(board, team):
    first, second, held = (team.add_task(title) for title in ("First", "Second", "Held"))
    team.run("task", "claim", held)
    expect(board.card(held, "doing")).to_be_visible()
    keys = board.page.keyboard
    for key, task in [("j", first), ("j", second), ("ArrowRight", held), ("h", first)]:
        keys.press(key)
        expect(board.page.locator(f"#{task}")).to_be_focused()
    keys.press("Enter")
    expect(board.panel).to_contain_text("First")
    keys.press("x")
    expect(board.form.locator("textarea")).to_be_focused()
    keys.type("not needed")
    keys.press("Control+Enter")
    expect(board.card(first, "done")).to_be_attached()
    expect(board.form).to_be_hidden()
    keys.press("Escape")
    expect(board.card(first, "done")).to_be_focused()
    keys.press("?")
    expect(board.page.get_by_role("dialog", name="Keys")).to_be_visible()


def test_details_have_an_address_and_back_closes_them(board, team):
    team.start(team.coder, "coder")
    task = team.add_task("Wire auth")
    team.run("task", "claim", task, "--as", team.coder)
    board.session(team.coder).click()
    board.panel.locator("#holds .card").click()
    expect(board.panel.locator("h2")).to_have_text("Wire auth")
    board.page.reload()
    expect(board.panel.locator(".event")).to_contain_text(["claimed", "added"])
    board.page.go_back()
    expect(board.panel).to_contain_text(str(team.repo))
    board.page.go_back()
    expect(board.panel).to_be_hidden()


def test_markup_shows_as_text_everywhere(board, team):
    page, typed = board.page, f"\x1b[31m{MARKUP}"
    team.start(team.coder, "<b>role</b>")
    team.run("team", "focus", typed, "--as", team.coder)
    task = team.add_task(typed, "--detail", typed, "--role", typed)
    team.run("task", "block", task, "--reason", typed)
    team.run("note", typed, "--task", task, "--to", typed)
    team.remember(typed, "--tag", "<b>tag</b>")

    def is_text(*selectors):
        for selector in selectors:
            expect(page.locator(selector).first).to_have_text(MARKUP)
        assert page.locator("[onerror], b:text-is('bold'), b:text-is('role')").count() == 0

    for _ in ("as streamed", "as loaded"):
        is_text(".session .says", ".card .title", ".card .why", "#feed .note .said", ".subject")
        page.reload()
    board.begin(task, "Edit")
    is_text("#panel h2", "#detail", "#blocked-reason", "#history .said")
    expect(board.form.get_by_label("Title")).to_have_value(MARKUP)
    page.keyboard.press("Escape")
    board.panel.get_by_label("Close").click()
    page.keyboard.press("/")
    page.keyboard.type("list[str]")
    is_text("#found .entry .text", "#found .card .title")


def test_search_finds_this_projects_memory_and_leads_to_the_admin(board, team, site):
    site.world.remember("Elsewhere we install with yarn")
    team.remember("We install with pnpm")
    team.remember("Deploys are on Fridays")
    board.page.get_by_role("button", name="Search memory").click()
    expect(board.page.locator(".entry")).to_have_count(2)
    board.page.get_by_role("searchbox").fill("how do we install?")
    expect(board.page.locator(".entry .text")).to_have_text(["We install with pnpm"])
    board.page.keyboard.press("ArrowDown")
    board.page.keyboard.press("Enter")
    expect(board.page.locator("textarea[name=text]")).to_have_value("We install with pnpm")


def test_the_switcher_leads_to_a_project_that_needs_you(board, team):
    other = team.new_repo("billing")
    team.start(team.coder, "coder", cwd=other)
    team.hook("notification", team.coder, cwd=other, notification_type="permission_prompt")
    board.page.get_by_role("button", name="in another project").click()
    board.page.get_by_role("link", name=re.compile("billing.*1 needs you")).click()
    expect(board.page).to_have_title("(1) NEEDS YOU · billing · aisquare")


def test_what_does_not_fit_is_a_click_away(board, team, site):
    total = overview.FEED_PAGE + 1
    headers = site.bearer | {"Content-Type": "application/json"}
    for number in range(total):
        body = json.dumps({"title": f"Task {number}"})
        site.request("POST", f"/api/v1/tasks?project={team.project}", body, headers)
    board.page.reload()
    board.feed.get_by_role("button", name="Show earlier").click()
    expect(board.feed.locator(".task_added")).to_have_count(total)
    board.page.get_by_role("link", name=f"{total - overview.CARDS_PER_COLUMN} more").click()
    expect(board.panel.locator(".card")).to_have_count(total)


def test_long_words_never_widen_a_phones_page(board, team):
    board.page.set_viewport_size({"width": 340, "height": 700})
    team.start(team.coder, "W" * 100)
    team.run("team", "focus", "W" * 500, "--as", team.coder)
    task = team.add_task("W" * 500, "--role", "W" * 100, "--detail", "W" * 5000)
    board.begin(task, "Edit")
    for part in (board.page.locator("html"), board.feed, board.panel, board.form):
        assert part.evaluate("part => part.scrollWidth <= part.clientWidth")


def test_the_admin_shares_the_navigation_and_the_theme(board):
    page, background = board.page, "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.keyboard.press("t")
    dark = page.evaluate(background)
    page.get_by_role("link", name="Admin").click()
    expect(page.locator(".site-bar [aria-current]")).to_have_text("Admin")
    page.wait_for_load_state()
    assert page.evaluate(background) == dark != light
    page.locator(".site-bar").get_by_role("link", name="Board").click()
    expect(board.connection).to_have_text("Live")
