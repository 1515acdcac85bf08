"""The main journeys through the board, the wiki and the admin, in Firefox."""

import pytest

from tests.firefox import firefox

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_forms_merge_keep_their_text_and_log_out(site, team):
    task = team.add_task("Wire auth", "--detail", "First")
    page = team.json("wiki", "new", "Port", "--body", "First")["id"]
    entry = team.remember("Use npm", "--project")
    with firefox() as tab:
        tab.goto(site.login_link())
        origin = tab.evaluate("location.origin")

        tab.goto(f"{origin}/?project={team.project}#task/{task}")
        tab.wait_for("#connection", "Live")
        tab.click("#act-edit")
        tab.fill("#sheet [name=title]", "Wire login")
        team.run("task", "edit", task, "--detail", "Theirs")
        tab.click("#sheet .primary")
        tab.wait_for(".overtaken", "Theirs")
        tab.click("#sheet .primary")
        tab.wait_for("#panel h2", "Wire login")
        assert team.json("task", "show", task)["detail"] == "Theirs"

        tab.goto(f"{origin}/wiki/Port?project={team.project}")
        tab.click("a[href^='/wiki/edit/']")
        tab.wait_for("#preview", "First")
        tab.fill("#id_text", "Mine")
        tab.call("Refresh")
        tab.wait_for("#id_text", "Mine")
        tab.click("#editor .primary")
        tab.wait_for("main.read .markdown", "Mine")
        team.run("wiki", "edit", page, "--body", "Theirs")
        tab.call("Back")
        tab.wait_for("#id_text", "Theirs")

        tab.goto(f"{origin}/admin/memory/entry/?q={entry}")
        tab.click("#result_list tbody th a")
        tab.fill("#id_text", "Use pnpm")
        tab.click("[name=_continue]")
        tab.wait_for(".messagelist", "Saved")
        tab.click("[value=archive]")
        tab.wait_for(".messagelist", "Archived")
        assert team.json("context", "show", entry)["text"] == "Use pnpm"

        tab.fill("#id_text", "Unsaved")
        tab.click("#log-out button")
        tab.wait_for("title", "Logged out")
        assert "Unsaved" not in tab.evaluate("JSON.stringify(localStorage)")
