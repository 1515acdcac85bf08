"""What a person does on the board, checked through the command line."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def shown(team, task, *names):
    found = team.json("task", "show", task)
    return [found[name] for name in names]


def test_a_task_is_added_as_the_user_and_only_once(board, team):
    first = team.add_task("Design the schema")
    board.page.get_by_role("button", name="New task").click()
    board.form.get_by_label("Design the schema").check()
    board.submit(title="Wire auth", detail="JWT\n15 minutes", role="coder", priority="3")
    task = team.json("task", "list")[-1]["id"]
    wanted = ["Wire auth", "JWT\n15 minutes", "coder", 3, [first]]
    assert shown(team, task, "title", "detail", "role", "priority", "needs") == wanted
    event = team.json("team", "log")[-1]
    assert (event["source"], event["payload"]["actor"]) == ("web", "person")
    board.page.keyboard.press("n")
    board.fill(title="wire AUTH")
    board.form.get_by_role("button", name="Add task").click()
    expect(board.form.get_by_role("alert")).to_contain_text("has this title")


def test_an_edit_keeps_what_an_agent_changed_while_the_form_was_open(board, team):
    task = team.add_task("Wire auth", "--detail", "One\nTwo", "--needs", team.add_task("Schema"))
    board.begin(task, "Edit")
    team.run("task", "edit", task, "--detail", "Newer", "--priority", "5", "--role", "qa")
    board.form.get_by_label("Schema").uncheck()
    board.fill(title="Wire login")
    board.form.get_by_role("button", name="Save").click()
    expect(board.form.locator(".overtaken")).to_contain_text("Newer")
    board.submit()
    wanted = ["Wire login", "Newer", 5, "qa", []]
    assert shown(team, task, "title", "detail", "priority", "role", "needs") == wanted
    expect(board.panel.locator("h2")).to_have_text("Wire login")


def test_an_edit_of_the_same_words_shows_the_agents_first(board, team):
    task = team.add_task("Wire auth", "--detail", "One\nTwo")
    board.begin(task, "Edit")
    team.run("task", "edit", task, "--detail", "Uno\nDos\nTres", "--priority", "5")
    board.fill(detail="One\nZwei")
    board.form.get_by_role("button", name="Save").click()
    expect(board.form).to_contain_text("You changed the same part")
    assert shown(team, task, "detail") == ["Uno\nDos\nTres"]
    board.submit()
    assert shown(team, task, "detail", "priority") == ["One\nZwei", 5]
    expect(board.panel.locator(".event").first).to_contain_text("Detail was: Uno")
    assert "Uno" not in team.json("team", "log")[-1]["payload"]["text"]


def test_a_refusal_gives_its_reason_and_keeps_what_was_typed(board, team):
    first = team.add_task("First")
    team.add_task("Second", "--needs", first)
    board.begin(first, "Edit")
    board.fill(detail="Much thought")
    board.form.get_by_label("Second").check()
    board.form.get_by_role("button", name="Save").click()
    expect(board.form.get_by_role("alert")).to_contain_text("cycle")
    board.form.get_by_label("Second").uncheck()
    board.submit()
    assert shown(team, first, "detail", "needs") == ["Much thought", []]


def test_reassigning_takes_a_task_from_its_holder_and_tells_both_sides(board, team):
    team.start(team.coder, "coder")
    team.start(team.planner, "planner")
    task = team.add_task("Wire auth", "--role", "coder")
    team.run("task", "claim", task, "--as", team.coder)
    board.begin(task, "Reassign")
    board.submit(role="planner", note="Split it first")
    assert shown(team, task, "status", "role", "claimed_by") == ["todo", "planner", None]
    assert "reassigned to planner" in team.prompt(team.coder)
    assert "Split it first" in team.prompt(team.planner)


def test_a_task_is_dropped_reopened_blocked_and_finished(board, team):
    task = team.add_task("Wire auth")
    for action, status, column in [
        ("Drop", "dropped", "done"),
        ("Reopen", "todo", "todo"),
        ("Block", "blocked", "blocked"),
        ("Done", "done", "done"),
    ]:
        board.begin(task, action)
        board.submit(note=f"Why: {action}")
        expect(board.panel.locator(".event").first).to_contain_text(f"Why: {action}")
        board.panel.get_by_label("Close").click()
        expect(board.card(task, column)).to_be_visible()
        assert shown(team, task, "status") == [status]


def test_a_note_reaches_a_role_or_a_session_or_says_that_nobody_is_there(board, team):
    team.start(team.coder, "coder")
    for to, text in [("coder", "For the role"), (team.coder, "For you"), ("runner", "Anyone?")]:
        board.page.get_by_role("button", name="Send note").click()
        board.form.get_by_label("To", exact=True).select_option(to)
        board.submit(text=text)
    expect(board.toast).to_contain_text("No live session has the role runner")
    delta = team.prompt(team.coder)
    assert "For the role" in delta
    assert "For you" in delta


def test_a_reply_goes_to_whoever_asked_even_after_they_have_left(board, team):
    team.start(team.coder, "coder")
    team.run("note", "JWT or cookies?", "--kind", "question", "--as", team.coder)
    team.hook("session-end", team.coder, reason="other")
    board.feed.get_by_role("button", name="Reply").click()
    board.submit(text="Cookies")
    assert team.json("team", "log")[-1]["payload"]["to_session"] == team.coder
    expect(board.toast).to_contain_text("is not live")


def test_a_bus_that_is_off_says_so_and_can_be_turned_on(board, team):
    team.run("team", "off")
    board.page.get_by_role("button", name="Turn it on").click()
    board.submit()
    expect(board.page.locator("#bus-off")).to_have_count(0)
    assert team.json("team", "log")[-1]["kind"] == "team.activate"
