"""The Memory page in Chromium."""

from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from tests.browser import browser, follow, leaving, visiting  # noqa: F401

pytestmark = pytest.mark.browser
AGENT = {"CLAUDECODE": "1"}


def test_open_lands_here_and_a_changed_proposal_is_shown_before_it_is_approved(browser, server):  # noqa: F811
    world = server.world
    rule = world.json("rule", "add", "Always squash commits", env=AGENT)["id"]
    with visiting(browser, world.json("open", "--port", server.port)["login_url"]) as page:
        expect(page.get_by_role("heading", name="Your work will appear here")).to_be_visible()
        page.wait_for_load_state()
        page.keyboard.press("r")
        page.wait_for_url("**/memory/review*")
        page.keyboard.press("j")
        page.keyboard.press("j")
        expect(page.locator("article")).to_be_focused()

        world.run("context", "edit", rule, "--text", "Always rebase first", env=AGENT)
        page.get_by_role("button", name="Approve").click()
        expect(page.locator("article form")).to_contain_text("Always rebase first")
        assert world.json("context", "show", rule)["status"] == "proposed"
        with leaving(page):
            page.get_by_role("button", name="Approve").dblclick()
        expect(page.get_by_text("Nothing waits for approval")).to_be_visible()
        expect(page.locator(".note")).to_have_text([f"Approved {rule[-8:]}."])

        page.keyboard.press("/")
        with leaving(page):
            page.keyboard.type("rebasing\n")
        expect(page.locator(".item")).to_contain_text("Always rebase first")
        page.set_viewport_size({"width": 390, "height": 800})
        for link in ("Usage", "Work", "Board"):
            follow(page.get_by_role("link", name=link, exact=True))
            assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.thorough
def test_the_admin_keeps_to_the_project_and_the_time_zone_of_the_reader(browser, server):  # noqa: F811
    (blog := server.world.home / "blog").mkdir()
    server.world.run("remember", "Posts are in Markdown", cwd=blog)
    with visiting(browser, server.login_link(), timezone_id="Asia/Tokyo") as page:
        page.goto(urljoin(page.url, "/memory/search?project=blog&q=posts"))
        follow(page.locator("a.item"))
        follow(page.get_by_role("link", name="History", exact=True))
        expect(page.locator("#content")).to_contain_text("JST")
        for job in ("Add a rule", "Briefing preview", "Export preview"):
            follow(page.get_by_role("link", name="Home"))
            follow(page.get_by_role("link", name=job))
            expect(page.locator("[name=project] :checked")).to_contain_text("blog (")
        follow(page.get_by_label("Site").get_by_role("link", name="Memory"))
        expect(page).to_have_title("Memory · blog · aisquare")


def test_open_shows_the_board_once_there_is_a_team(server):
    server.world.add_task("Wire auth")
    link = server.world.json("open", "--port", server.port)["login_url"]
    assert "memory" not in server.request("GET", link.removeprefix(server.url)).headers["Location"]
