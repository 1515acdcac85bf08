"""The wiki in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser import follow
from tests.world import wait_until

pytestmark = pytest.mark.browser
MARKUP = '<img src=x onerror="document.title=1"></script><b>bold</b>'


@pytest.fixture
def tab(visit):
    return visit("/wiki/")


def test_pages_are_written_with_a_preview_and_no_edit_is_lost(tab, team):
    follow(tab.get_by_role("link", name="Write the first page"))
    tab.get_by_label("Title").first.fill(MARKUP)
    tab.fill("#id_text", f"{MARKUP} **Pay** at the [[Gateway]].\n\n| a |\n|--:|\n| 1 |")
    expect(tab.locator("#preview strong")).to_have_text("Pay")
    expect(tab.locator("#preview")).to_contain_text(MARKUP)
    tab.keyboard.press("Control+Enter")
    expect(tab.locator("h1")).to_have_text(MARKUP)
    expect(tab.locator(".markdown")).to_contain_text(MARKUP)
    expect(tab.locator("main img, main b")).to_have_count(0)

    follow(tab.locator("a.wanted").first)
    tab.fill("#id_text", "Retries twice.\n\nWaits a second.")
    tab.get_by_role("button", name="Save").click()
    expect(tab.get_by_label("Backlinks")).to_contain_text(MARKUP)

    follow(tab.get_by_role("link", name="Rename"))
    tab.fill("#id_title", "Payments")
    tab.fill("#id_text", "Retries twice.\n\nWaits a minute.")
    team.run("wiki", "replace", "Gateway", "--find", "twice", "--replace", "once")
    tab.get_by_role("button", name="Save").click()
    expect(tab.locator(".overtaken ins")).to_have_text("once.")
    expect(tab.locator("#id_text")).to_have_value("Retries once.\n\nWaits a minute.")

    tab.context.set_offline(True)
    tab.keyboard.press("Control+Enter")
    expect(tab.locator("#editor")).to_contain_text("Not saved. The server does not answer")
    tab.context.set_offline(False)
    tab.get_by_role("button", name="Save").click()
    expect(tab.locator("h1")).to_have_text("Payments")
    assert team.json("wiki", "show", "Payments")["text"] == "Retries once.\n\nWaits a minute."
    assert "[[Payments]]" in team.json("wiki", "show", MARKUP)["text"]


def test_an_editor_whose_script_is_late_leaves_the_focus_with_whoever_types(own_board, site, team):
    tab, held = own_board.page, []
    tab.route("**/editor.js", lambda route: held.append(route))
    tab.goto(f"{site.url}/wiki/new?project={team.project}", wait_until="commit")
    tab.fill("#id_text", "**Early**")
    wait_until(lambda: tab.title() and held)[0].continue_()
    expect(tab.locator("#preview strong")).to_have_text("Early")
    expect(tab.locator("#id_text")).to_be_focused()


def test_the_graph_is_moved_and_followed_by_mouse_and_by_keys(tab, team):
    for title, body in {"Hub": "", "Near": "[[Hub]]", MARKUP: "[[Hub]]", "Lone": ""}.items():
        team.run("wiki", "new", title, "--body", body)
    follow(tab.get_by_role("link", name="Graph"))
    expect(tab.locator("#graph a[transform]")).to_have_count(4)

    def places():
        tab.evaluate("new Promise(requestAnimationFrame)")
        dots = (tab.get_by_label(name, exact=True).locator(".reach") for name in ("Hub", "Near"))
        boxes = [dot.bounding_box() for dot in dots]
        return [complex(box["x"] + 13, box["y"] + 13) for box in boxes]

    def drag(start, by):
        tab.mouse.move(start.real, start.imag)
        tab.mouse.down()
        tab.mouse.move((start + by).real, (start + by).imag, steps=2)
        tab.mouse.up()

    hub, near = places()
    drag(hub, 40j)
    assert places() == pytest.approx([hub + 40j, near], abs=2)
    drag(200 + 200j, 30)
    assert places() == pytest.approx([hub + 30 + 40j, near + 30], abs=2)
    tab.keyboard.press("-")
    assert abs(places()[0] - places()[1]) == pytest.approx(abs(hub + 40j - near) / 1.4, abs=2)

    tab.keyboard.press("Escape")
    tab.keyboard.press("ArrowUp")
    expect(tab.locator("#chosen h2")).to_have_text("Hub")
    tab.keyboard.press("f")
    expect(tab.locator("#extent")).to_contain_text(re.compile(r"Around Hub:\s+3 of 4"))
    marked = tab.get_by_label(MARKUP).locator("circle").last
    marked.click()
    expect(tab.locator("#chosen h2")).to_have_text(MARKUP)
    expect(tab.locator("main img, main b")).to_have_count(0)
    marked.click()
    expect(tab.locator("h1")).to_have_text(MARKUP)
