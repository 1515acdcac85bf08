"""Every form in Chromium: an agent changes the record, and the person's text is never lost."""

import re
import signal
from dataclasses import dataclass, field

import pytest
from playwright.sync_api import expect

from tests.browser import follow, visiting
from tests.bus.code.crew import Agent
from tests.bus.web.boards import Board, log_in
from tests.world import inside, wait_until

pytestmark = pytest.mark.browser
MINE, THEIRS = "Words of mine", "Words of theirs"


class Task:
    table = "bus/task"

    def __init__(self, team):
        self.team, self.id = team, team.add_task("Wire auth", "--detail", "First words")

    def change(self):
        self.team.run("task", "edit", self.id, "--detail", THEIRS)

    def stored(self):
        return self.team.run("task", "show", self.id, "--json").stdout


class BlockedTask(Task):
    def __init__(self, team):
        super().__init__(team)
        team.run("task", "block", self.id, "--reason", "No keys")


class RemoteTask(Task):
    def __init__(self, team):
        self.team, self.remote = team, {"env": {"AISQUARE_SESSION": f"mcp:{team.coder[:8]}"}}
        team.run("team", "focus", "browsing", **self.remote)
        self.id = team.json("task", "add", "From afar", **self.remote)["id"]

    def change(self):
        self.team.run("task", "edit", self.id, "--detail", THEIRS, **self.remote)


class HandedInTask(Task):
    def __init__(self, team):
        team.git("commit", "-qm", "First", "--allow-empty")
        author = Agent.in_worktree(team, team.coder, "coder", f"{team.repo.name}-work")
        self.team, self.id = team, author.hand_in({"cart.py": "new\n"})


class Entry:
    table = "memory/entry"

    def __init__(self, team):
        self.team, self.id = team, team.remember("Earlier words", "--project")
        team.run("context", "edit", self.id, "--text", "First words")

    def change(self):
        self.team.run("context", "edit", self.id, "--text", THEIRS)

    def stored(self):
        found = self.team.json("context", "list", "--project")
        return str([(one["text"], one["updated_at"]) for one in found])


class TwoEntries(Entry):
    def __init__(self, team):
        super().__init__(team)
        team.remember("Other words", "--project")


class Proposal(Entry):
    def __init__(self, team):
        self.team = team
        team.start(team.coder, "coder")
        self.id = team.json("rule", "add", "Run tests", "--project", env=inside(team.coder))["id"]

    def change(self):
        self.team.run("context", "edit", self.id, "--text", THEIRS, env=inside(self.team.coder))


class Conflict(Entry):
    table = "rules/conflict"

    def __init__(self, team):
        self.team = team
        self.id = team.json("rule", "add", "Use npm", "--project")["id"]
        team.run("rule", "add", "Use pnpm, not npm", "--project")

    def change(self):
        self.team.run("context", "edit", self.id, "--add-tag", "theirs")


class Page(Entry):
    def __init__(self, team):
        self.team = team
        self.id = team.json("wiki", "new", "Port", "--body", "Earlier words")["id"]
        team.run("wiki", "edit", "Port", "--body", "First words")

    def change(self):
        self.team.run("wiki", "edit", "Port", "--body", THEIRS)

    def stored(self):
        return str(self.team.json("context", "history", self.id))


class ClashedPage(Page):
    """As sync leaves a page whose first version lost to a teammate's."""

    def __init__(self, team):
        super().__init__(team)
        clash = (
            f"found = Entry.objects.filter(uid={self.id!r}); "
            "found.update(clashed=True, needs_review=True); "
            "found.get().revisions.filter(number=1).update(action='overruled')"
        )
        team.run("manage", "shell", "-c", f"from memory.models import Entry; {clash}")

    change = Conflict.change


class Project:
    table = "memory/project"

    def __init__(self, team):
        self.team, self.id = team, team.project

    def change(self):
        self.team.run("project", "link", "https://example.test/theirs")

    def stored(self):
        return str(self.team.json("project", "info"))


@dataclass
class Case:
    record: type
    # The site's part, then the links and buttons that lead to the form.
    way: str
    button: str
    typed: dict = field(default_factory=dict)
    # A confirmation with nothing typed goes back to the record, and has to be opened again.
    is_left: bool = False

    def __str__(self):
        return f"{self.record.__name__} {self.way} {self.button}"


CASES = [
    Case(Task, "board > Edit", "Save", {"detail": MINE}),
    Case(Task, "board > Reassign", "Reassign", {"note": MINE}),
    Case(Task, "board > Done", "Mark done", {"note": MINE}),
    Case(Task, "board > Block", "Block", {"note": MINE}),
    Case(Task, "board > Drop", "Drop", {"note": MINE}),
    Case(BlockedTask, "board > Reopen", "Reopen", {"note": MINE}),
    Case(RemoteTask, "board > Approve", "Approve"),
    Case(HandedInTask, "review", "Send back", {"note": MINE}),
    Case(Page, "wiki > Edit", "Save", {"text": MINE}),
    Case(Page, "wiki", "Verify"),
    Case(Page, "wiki", "Remove"),
    Case(Page, "wiki > History", "Restore"),
    Case(ClashedPage, "wiki", "Use the other version"),
    Case(Proposal, "memory", "Approve"),
    Case(Conflict, "memory", "Keep the older"),
    Case(Entry, "admin", "Save", {"text": MINE}),
    Case(Entry, "admin", "Archive"),
    Case(Entry, "admin > History", "Restore revision 1"),
    Case(Entry, "admin > Purge for good…", "Purge 1 entry", is_left=True),
    Case(TwoEntries, "list > Merge into one…", "Merge 2 entries", {"text": MINE}),
    Case(Task, "admin", "Save", {"detail": MINE}),
    Case(Task, "admin", "Drop"),
    Case(Task, "admin > Block…", "Block 1 task", {"reason": MINE}),
    Case(Conflict, "admin", "Skip the newer"),
    Case(Conflict, "admin > Merge the two…", "Merge the two", {"text": MINE}),
    Case(Project, "admin", "Save", {"name": MINE}),
]
# They add something, and so can overwrite nothing.
ADDING = {"note"}


def control(within, name):
    named = {"name": re.compile(f"^{re.escape(name)}( ?[a-z]| Ctrl.*)?$", re.IGNORECASE)}
    return within.get_by_role("button", **named).or_(within.get_by_role("link", **named)).last


def open_form(visit, record, way):
    """Return the tab, and the part of it that holds the form."""
    part, *steps = way.split(" > ")
    if part == "board":
        board = Board(visit("/"))
        board.begin(record.id, *steps)
        return board.page, board.form
    paths = {"wiki": "/wiki/Port", "memory": "/memory/review", "review": f"/review/{record.id}"}
    page = visit(paths.get(part, "/admin/"))
    if part == "list":
        page.goto(f"{page.url.partition('?')[0]}{record.table}/?project={record.team.project}")
        for box in page.locator(".action-select").all():
            box.check()
        page.select_option("[name=action]", label=steps.pop(0))
        steps.insert(0, "Go")
    elif part == "admin":
        page.goto(f"{page.url.partition('?')[0]}{record.table}/?q={record.id}")
        follow(page.locator("#result_list tbody th a").first)
    main = page.locator("main")
    for step in steps:
        follow(control(main, step))
    return page, main


def press(page, form, button):
    """Press a button that goes through, and wait for what follows."""
    if form.get_attribute("id") == "sheet":
        control(form, button).click()
        expect(form).to_be_hidden()
    else:
        follow(control(form, button))


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_changed_record_is_shown_first_and_the_next_press_goes_through(visit, team, case):
    record = case.record(team)
    page, form = open_form(visit, record, case.way)
    for name, value in case.typed.items():
        form.locator(f"[name={name}]").fill(value)
    record.change()
    theirs = record.stored()
    control(form, case.button).click()
    expect(page.locator("body")).to_contain_text("was changed meanwhile")
    expect(form).to_contain_text(re.compile("theirs|other details", re.IGNORECASE))
    assert record.stored() == theirs
    for name, value in case.typed.items():
        expect(form.locator(f"[name={name}]")).to_have_value(value)
    page.wait_for_load_state()
    if case.is_left:
        page, form = open_form(visit, record, case.way)
    press(page, form, case.button)
    assert record.stored() != theirs
    assert not case.typed or MINE in record.stored() + str(team.json("team", "log"))


def test_every_form_of_a_task_has_a_case():
    from bus.web.forms import ON_A_TASK

    tried = {case.way.removeprefix("board > ").lower() for case in CASES}
    assert set(ON_A_TASK) - tried == ADDING
    assert {name for name, form in ON_A_TASK.items() if not form.changes_task} == ADDING


def test_a_task_that_was_finished_meanwhile_is_not_dropped(board, team):
    task = team.add_task("Wire auth")
    board.begin(task, "Drop")
    team.run("task", "done", task)
    for said in ("was changed meanwhile", "is done already"):
        control(board.form, "Drop").click()
        expect(board.form).to_contain_text(said)
    assert team.json("task", "show", task)["status"] == "done"


def test_back_after_a_save_does_not_bring_back_the_old_text(visit, team):
    record = Page(team)
    page, form = open_form(visit, record, "wiki > Edit")
    page.fill("#id_text", MINE)
    press(page, form, "Save")
    record.change()
    page.go_back()
    expect(page.locator("#id_text")).to_have_value(THEIRS)


def test_a_draft_comes_back_with_the_version_that_it_began_from(visit, team):
    record = Page(team)
    page, form = open_form(visit, record, "wiki > Edit")
    page.fill("#id_text", MINE)
    page.goto("about:blank")
    record.change()
    page.go_back()
    expect(page.locator("#id_text")).to_have_value(MINE)
    control(form, "Save").click()
    expect(page.locator(".overtaken")).to_contain_text("theirs")
    control(form, "Cancel").click()
    control(form, "Edit").click()
    expect(page.locator("#id_text")).to_have_value(THEIRS)


def test_a_draft_outlasts_a_save_of_the_same_form_in_another_tab(own_board, site, team):
    first = own_board.page
    second = first.context.new_page()
    for tab in (first, second):
        tab.goto(f"{site.url}/wiki/new?project={team.project}")
    for tab, words in ((first, MINE), (second, THEIRS)):
        tab.fill("#id_title", words)
        tab.fill("#id_text", words)
    follow(second.locator("form .primary").last)
    first.reload()
    expect(first.locator("#id_text")).to_have_value(MINE)


def test_ticks_and_text_outlast_escape_and_a_refusal(board, team):
    need = team.add_task("Design")
    board.page.keyboard.press("n")
    board.form.get_by_label("Design").check()
    board.fill(title="design", detail=MINE)
    board.page.keyboard.press("Escape")
    board.page.keyboard.press("n")
    expect(board.form).to_contain_text("what you typed earlier")
    control(board.form, "Add task").click()
    expect(board.form).to_contain_text("has this title")
    board.submit(title="Build")
    added = team.json("task", "list")[-1]
    assert (added["detail"], added["needs"]) == (MINE, [need])
    board.page.keyboard.press("n")
    expect(board.form.locator("[name=detail]")).to_have_value("")


def test_a_key_counts_before_the_closed_form_has_lost_the_focus(board):
    board.page.keyboard.press("n")
    board.form.locator("[name=title]").evaluate(
        """field => {
            field.closest("dialog").close();
            field.dispatchEvent(new KeyboardEvent("keydown", {key: "n", bubbles: true}));
        }"""
    )
    expect(board.form).to_be_visible()


def test_reassigning_with_only_a_note_keeps_the_role(board, team):
    task = team.add_task("Wire auth", "--role", "coder")
    board.begin(task, "Reassign")
    board.submit(note=MINE)
    assert team.json("task", "show", task)["role"] == "coder"


def test_a_button_waits_for_the_edit_below_it_and_a_double_click_purges_once(visit, team):
    record = Entry(team)
    page, form = open_form(visit, record, "admin")
    before = record.stored()
    page.fill("#id_text", MINE)
    control(form, "Archive").click()
    expect(form).to_contain_text("save or discard your changes first")
    assert record.stored() == before
    control(form, "Discard").click()
    press(page, form, "Purge for good…")
    control(form, "Purge 1 entry").dblclick()
    expect(page.locator("#content h1")).to_have_text("Purged 1 entry")


def test_a_note_whose_answer_was_lost_is_sent_once(board, team):
    def lose_answer(route):
        route.fetch()
        route.abort()

    board.page.keyboard.press("m")
    board.fill(text=MINE)
    board.page.route("**/do/note*", lose_answer, times=1)
    control(board.form, "Send").click()
    expect(board.form).to_contain_text("may or may not be saved")
    board.submit()
    assert str(team.json("team", "log")).count("'kind': 'team.note'") == 1


def test_a_server_that_hangs_is_reported_and_the_text_saved_later(board, site, team):
    board.page.keyboard.press("n")
    board.fill(title=MINE)
    site.process.send_signal(signal.SIGSTOP)
    try:
        control(board.form, "Add task").click()
        expect(board.form).to_contain_text("Waiting for the server")
    finally:
        site.process.send_signal(signal.SIGCONT)
    expect(board.toast).to_contain_text("Added task")


def test_an_older_tab_saves_after_a_second_login_and_log_out_leaves_no_draft(browser, site, team):
    def log_in_again():
        page.context.clear_cookies()
        page.request.get(site.login_link())

    name, value = log_in(site).split("=")
    state = {"cookies": [{"name": name, "value": value, "url": site.url}]}
    with visiting(browser, f"{site.url}/?project={team.project}", storage_state=state) as page:
        board = Board(page)
        page.keyboard.press("n")
        board.fill(title=MINE)
        page.context.clear_cookies()
        control(board.form, "Add task").click()
        expect(board.form).to_contain_text("You are logged out")
        log_in_again()
        board.submit()
        assert team.json("task", "list")[0]["title"] == MINE

        other = page.context.new_page()
        other.goto(f"{site.url}/wiki/new?project={team.project}")
        other.fill("#id_text", MINE)
        wait_until(lambda: MINE in page.evaluate("JSON.stringify(localStorage)"))
        log_in_again()
        page.get_by_label("Log out").click()
        expect(page).to_have_title(re.compile("Logged out"))
        expect(other.locator("#id_text")).to_have_value("")
        assert MINE not in page.evaluate("JSON.stringify(localStorage)")
