"""Every board says where a task's code is, and that a done task is not merged."""

import asyncio
import io

from rich.console import Console

from bus.boards import labels
from bus.cli import richboard
from bus.tui import pages, rows
from bus.web import frames
from memory.core import text
from tests.bus.code.crew import CHECK, Agent
from tests.inprocess import InProcess
from tests.world import CODER


def boards(shop, task):
    """The text of the printed board, the terminal's row and page, the web board and `task show`."""
    world, bus = InProcess(shop.world), shop.sit().bus
    view = labels.glance(bus, 10, 0)
    printed = world.run("board").stdout.partition("Feed")[0]
    shown = [
        printed,
        "".join(row.as_text() for row in rows.of_tasks(view.tasks, view)),
        pages.plain(pages.details(bus, rows.RowSubject("task", task.uid, ""))),
        frames.state(bus.pk).html.replace("</b><b>", ""),
        world.run("task", "show", task.uid).stdout,
    ]
    return [" ".join(said.lower().split()) for said in shown]


def test_a_task_that_is_sent_back_during_a_read_does_not_break_the_terminal_board(
    shop, monkeypatch
):
    task, of_merges = shop.done({"refunds.py": "pass\n"}), labels.of_merges

    def overtaken(bus):
        found = of_merges(bus)
        shop.world.run("task", "reopen", task.uid, "--reason", "It conflicts")
        return found

    monkeypatch.setattr(labels, "of_merges", overtaken)
    view = labels.glance(shop.sit().bus, 10, 0)

    async def draw():
        """As Textual does, in an event loop, where Django refuses any query."""
        return rows.of_tasks(view.tasks, view)

    assert not any("not merged" in row.as_text() for row in asyncio.run(draw()))


def test_an_agent_of_a_team_is_shown_by_the_name_of_its_window(shop):
    world = InProcess(shop.world)
    world.start(role="coder", env={"AISQUARE_NAME": "coder-2"})
    view = labels.glance(shop.sit().bus, 10, 0)
    shown = [world.run("board").stdout, frames.state(view.bus.pk).html]
    assert all("coder-2" in said for said in (*shown, rows.of_sessions(view, {})[0].as_text()))


def test_the_printed_boards_columns_stay_where_they_are_as_time_passes(shop, monkeypatch):
    def drawn_when(age):
        monkeypatch.setattr(text, "ago", lambda _: age)
        console = Console(file=io.StringIO(), width=72)
        console.print(richboard.render(labels.glance(shop.sit().bus, 10, 10)))
        return console.file.getvalue()

    shop.done({"refunds.py": "pass\n"})
    young, older = drawn_when("9s ago"), drawn_when("10s ago")
    assert young.replace(" 9s ago", "10s ago") == older != young


def test_a_task_just_claimed_does_not_show_the_pass_of_the_one_before(shop):
    coder = Agent(InProcess(shop.world), CODER, "coder", shop.repo)
    first, second = coder.begin("First"), coder.world.add_task("Second", "--check", CHECK)
    coder.check()
    coder.take(second)
    view = labels.glance(shop.sit().bus, 10, 0)
    states = {task.uid: view.checks[task.pk].state for task in view.tasks}
    assert states == {first: "passed", second: "not run"}


def test_a_done_task_stays_in_sight_until_it_is_merged(shop):
    task = shop.done({"refunds.py": "pass\n"})
    for said in boards(shop, task):
        assert f"work at {task.code['commit'][:8]}" in said
        assert "done, not merged" in said
        assert "approval" not in said

    shop.merge(review=True)
    assert all("done, not merged: awaits your approval" in said for said in boards(shop, task))

    shop.git("merge", "-q", task.code["commit"])
    assert not labels.glance(shop.sit().bus, 10, 0).tasks
    assert not any("done, not merged" in said for said in boards(shop, task))
