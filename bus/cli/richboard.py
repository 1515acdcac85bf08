"""Draws the board with Rich. Stored text goes in as `Text`, which is never read as markup."""

from datetime import datetime

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from bus.boards import board, labels
from bus.code import selectors as code
from bus.models import Bus, Session, State, Task, TaskStatus
from bus.tasks import approvals
from memory.core import text, truncation

STATE_CHIPS: dict[str, tuple[str, str]] = {
    State.WORKING: ("▶ working", "green"),
    State.WAITING: ("⏸ waiting", "yellow"),
    State.ATTENTION: ("🔔 NEEDS YOU", "bold red"),
}
STATUS_STYLES: dict[str, str] = {
    TaskStatus.DOING: "green",
    TaskStatus.REVIEW: "magenta",
    TaskStatus.BLOCKED: "red",
}
CHECK_STYLES = {"passed": "green", "failed": "red", "outdated": "yellow"}
SAID_BYTES = 1_000
FILES_SHOWN = 4


def render(view: labels.LabelledBoard) -> RenderableType:
    title = Text.assemble((view.bus.project.name, "bold"), "  ", (board.tally(view.counts), "dim"))
    if view.bus.mode == Bus.Mode.OFF:
        title.append("  bus off: `aisquare team on` turns it on", "yellow")
    return Group(
        title,
        *(_part("Questions for you", _questions(view), "") if view.askers else ()),
        *_part("Sessions", _sessions(view), "None. Start one: AISQUARE_ROLE=coder claude"),
        *_part("Tasks", _tasks(view), 'None open. Add one: aisquare task add "…"'),
        *_part("Feed", _feed(view), "Nothing has happened yet."),
    )


def _part(heading: str, table: Table, empty: str) -> list[RenderableType]:
    return [Text(f"\n{heading}", "bold cyan"), table if table.rows else Text(empty, "dim")]


def _grid(fixed: int, flexible: int) -> Table:
    table = Table.grid(padding=(0, 2))
    for _ in range(fixed):
        table.add_column(no_wrap=True, max_width=20)
    for _ in range(flexible):
        table.add_column(overflow="fold")
    return table


def _questions(view: labels.LabelledBoard) -> Table:
    table = _grid(2, 1)
    for session in view.askers:
        for question in view.session_labels[session.pk].questions:
            said = Text(_brief(question.note, question.uid), "bold red")
            answer = Text(f"Answer: {labels.answer_command(question)}", "dim")
            who = Text(session.short_id, "dim"), Text(session.shown_role or "-", "bold")
            table.add_row(*who, _lines(said, answer))
    return table


def _lines(*lines: Text) -> Text:
    return Text("\n").join(line for line in lines if line)


def _age(moment: datetime) -> Text:
    # Padded, so that the next column stays where it is as time passes.
    return Text(f"{text.ago(moment):>7}", "dim")


def _brief(said: str, uid: str) -> str:
    return truncation.cut(text.one_line(said), SAID_BYTES, truncation.command_for(uid))


def _about_session(view: labels.LabelledBoard, session: Session) -> Text:
    session_labels = view.session_labels[session.pk]
    where = " · ".join(filter(None, [session.client, session.branch, session_labels.woken]))
    files = [Text(str(file), "yellow" if file.also else "dim") for file in session_labels.files]
    if len(files) > FILES_SHOWN:
        files[FILES_SHOWN:] = [Text("…", "dim")]
    call = text.one_line(view.calls.get(session.pk, ""))
    return _lines(
        Text(call, "red"),
        Text.assemble("" if session.focus in ("", call) else f"{session.focus}  ", (where, "dim")),
        Text(", ").join(files),
    )


def _about_task(view: labels.LabelledBoard, task: Task) -> Text:
    """Describe a task. Agents read this too, so a check that awaits approval is not shown."""
    below = Text()
    if approvals.awaited_source(task):
        below = Text(f"Read it, then: aisquare task approve {task.short_id}", "yellow")
    elif check := view.checks.get(task.pk):
        below = Text(f"{check.symbol} {check}", CHECK_STYLES.get(check.state, "dim"))
        below.append(f": {_brief(task.trusted_check, task.uid)}", "dim default")
    note = "; ".join(filter(None, [board.status_note(task), text.one_line(code.label(task))]))
    first = Text.assemble(task.title, "  ", (note, "dim"))
    return _lines(first, below, _about_merge(task, view.merges.get(task.pk)))


def _about_merge(task: Task, merge: labels.MergeLabel | None) -> Text:
    if merge is None:
        return Text()
    why = f"aisquare team approve {task.short_id}" if merge.awaits_approval else merge.reason
    return Text.assemble((str(merge), "yellow"), "  ", (_brief(why, task.uid), "dim"))


def _sessions(view: labels.LabelledBoard) -> Table:
    table = _grid(4, 1)
    for session in view.sessions:
        table.add_row(
            Text(session.short_id, "dim"),
            Text(session.shown_role or "-", "bold"),
            Text(*STATE_CHIPS[session.state]),
            _age(session.last_seen_at),
            _about_session(view, session),
        )
    return table


def _tasks(view: labels.LabelledBoard) -> Table:
    table = _grid(3, 1)
    for task in view.tasks:
        table.add_row(
            Text(task.short_id, "dim"),
            Text(task.status, STATUS_STYLES.get(task.status, "")),
            Text(task.role or "-"),
            _about_task(view, task),
        )
    if hidden := view.unfinished - len(view.tasks):
        table.add_row("", "", "", Text(f"{hidden:,} more: aisquare task list", "dim"))
    return table


def _feed(view: labels.LabelledBoard) -> Table:
    table = _grid(1, 1)
    for event in view.events:
        said = _brief(event.text, event.uid)
        table.add_row(
            _age(event.created_at),
            Text.assemble((event.headline, "cyan"), said and f": {said}"),
        )
    return table
