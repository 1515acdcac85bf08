"""Curation as a person does it, against a real server."""

import pytest
from playwright.sync_api import expect

from tests.browser import follow, leaving
from tests.world import CODER, inside

pytestmark = pytest.mark.browser


def act_on_all(page, label):
    page.check("#action-toggle")
    page.select_option("[name=action]", label=label)
    follow(page.get_by_role("button", name="Go", exact=True))


def test_a_person_merges_and_approves_what_an_agent_saved(page, server):
    world = server.world
    for text in ("Use pnpm", "Install with pnpm"):
        world.remember(text, env=inside(CODER))
    world.remember("Keep <b>list[str]</b> typed", "--kind", "rule", env=inside(CODER))
    page.goto(f"{server.url}/admin/")
    follow(page.get_by_role("link", name="Review queue (3)"))
    expect(page.locator("#result_list")).to_contain_text("Keep <b>list[str]</b> typed")

    page.fill("#searchbar", "pnpm")
    with leaving(page):
        page.keyboard.press("Enter")
    expect(page.locator("#result_list tbody tr")).to_have_count(2)
    act_on_all(page, "Merge into one…")
    page.get_by_label("Text:").fill("Use pnpm, not npm")
    follow(page.get_by_role("button", name="Merge 2 entries"))
    expect(page.locator(".messagelist")).to_contain_text("Merged 2 entries")

    page.goto(f"{server.url}/admin/memory/entry/?review=waiting")
    act_on_all(page, "Approve")
    expect(page.get_by_text("Nothing waits for review")).to_be_visible()
    follow(page.get_by_role("link", name="Briefing preview"))
    briefing = page.locator(".briefing")
    expect(briefing).to_contain_text("Keep <b>list[str]</b> typed")
    expect(briefing).to_contain_text("Use pnpm, not npm")
    expect(briefing).not_to_contain_text("Install with pnpm")


def test_a_person_edits_restores_and_purges_an_entry(page, server):
    uid = server.world.remember("The zanzibar host is on port 80")
    page.goto(f"{server.url}/admin/memory/entry/")
    follow(page.get_by_role("link", name=uid[-8:]))
    page.get_by_label("Text:").fill("The zanzibar host is on port 8081")
    follow(page.get_by_role("button", name="Save and continue editing"))
    expect(page.locator(".messagelist")).to_contain_text("Saved")

    follow(page.get_by_role("link", name="History"))
    expect(page.locator("#revision-2 del")).to_have_text("80")
    follow(page.get_by_role("button", name="Restore revision 1"))
    expect(page.locator("#revision-3 ins")).to_have_text("80")
    assert server.world.texts("list") == ["The zanzibar host is on port 80"]

    follow(page.locator(".breadcrumbs").get_by_role("link", name=uid[-8:]))
    follow(page.get_by_role("button", name="Purge for good…"))
    follow(page.get_by_role("button", name="Purge 1 entry"))
    expect(page.get_by_text("No copy was found")).to_be_visible()
    assert server.world.files_holding("zanzibar") == []


def test_a_person_adds_a_blocking_rule_and_no_column_is_cut_off(page, server):
    page.set_viewport_size({"width": 1360, "height": 800})
    server.world.remember("A fact by an agent " + "x" * 200, env=inside(CODER))
    page.goto(f"{server.url}/admin/")
    follow(page.get_by_role("link", name="Add a rule"))
    page.get_by_label("Text:").fill("Never force a push")
    page.get_by_label("Command globs").fill("git push *--force*")
    page.get_by_label("Block", exact=True).check()
    follow(page.get_by_role("button", name="Save", exact=True))
    follow(page.get_by_role("button", name="Turn enforcement on"))
    expect(page.get_by_role("button", name="Turn enforcement off")).to_be_visible()
    assert server.world.json("enforce", "status") == {"enabled": True, "blocking_rules": 1}
    for path in ("rules/rule", "memory/entry"):
        page.goto(f"{server.url}/admin/{path}/")
        assert page.locator(".results").evaluate("box => box.scrollWidth <= box.clientWidth")
