"""Builds the live board's rows. Stored text goes in as `Content`, which is never read as markup."""

from dataclasses import dataclass
from typing import Literal

from rich.cells import cell_len
from textual.content import Content

from bus.boards import board, labels
from bus.code import selectors as code
from bus.models import NOTE_KINDS, Event, EventKind, State, Task, TaskStatus
from bus.models.sessions import short_session
from bus.tasks import approvals
from bus.tui import clock
from memory.core import text

MUTED = "dim"
ALARM = "bold $text-error"
STATES: dict[str, tuple[str, str]] = {
    State.WORKING: ("▶ working", "$text-success"),
    State.WAITING: ("‖ waiting", "$text-warning"),
    State.ATTENTION: ("! NEEDS YOU", ALARM),
}
STATUS_STYLES: dict[str, str] = {
    TaskStatus.DOING: "$text-success",
    TaskStatus.REVIEW: "$text-accent",
    TaskStatus.BLOCKED: "$text-error",
    TaskStatus.DONE: "$text-success",
    TaskStatus.DROPPED: MUTED,
}
EVENT_STYLES: dict[str, str] = {
    **dict.fromkeys(NOTE_KINDS, "bold $text-accent"),
    EventKind.ATTENTION: ALARM,
    EventKind.TASK_DONE: "$text-success",
    EventKind.TASK_BLOCKED: "$text-error",
    EventKind.TASK_REOPENED: "$text-warning",
}
CHECK_STYLES = {"passed": "$text-success", "failed": "$text-error", "outdated": "$text-warning"}
QUESTIONS_SHOWN = 2
COLUMN_CELLS = 16
FEED_TEXT_LINES = 4
BELOW_INDENT = 9


@dataclass(frozen=True)
class RowSubject:
    """What a line is about, and whose transcript goes with it."""

    kind: Literal["session", "task", "event"]
    key: str
    session_id: str


@dataclass(frozen=True)
class BoardRow:
    subject: RowSubject
    lead: Content
    body: Content
    # Stays in sight at the right edge when the body is cut.
    tail: Content
    # The stored text, where the body holds only its start.
    whole: str = ""
    # A second line, under the body.
    below: Content | None = None

    def as_text(self) -> str:
        said = self.whole.replace("\n", "\n    ") or self.body.plain
        below = f"\n    {self.below.plain}" if self.below else ""
        return f"{self.lead.plain}{said}  {self.tail.plain}".rstrip() + below

    def cut(self, width: int) -> Content:
        room = max(width - self.lead.cell_length, 2)
        spare = max(room // 2, room - self.body.cell_length - 2)
        tail = self.tail.truncate(spare, ellipsis=True)
        body = self.body.truncate(room - (tail.cell_length + 1 if tail else 0), ellipsis=True)
        gap = " " * (room - body.cell_length - tail.cell_length)
        first = Content.assemble(self.lead, body, gap, tail)
        if not self.below:
            return first
        below = Content(" " * BELOW_INDENT) + self.below
        return first + "\n" + below.truncate(width, ellipsis=True)

    def wrapped(self, width: int) -> Content:
        indent = self.lead.cell_length
        room = max(width - indent, 8)
        lines = self.body.wrap(room)
        if len(lines) > FEED_TEXT_LINES:
            lines[FEED_TEXT_LINES - 1 :] = [lines[FEED_TEXT_LINES - 1].truncate(room - 1) + "…"]
        return self.lead + Content("\n" + " " * indent).join(line.rstrip() for line in lines)


def line(stored: str, style: str = "") -> Content:
    return Content.assemble((text.one_line(stored[:2_000]), style))


def of_sessions(view: labels.LabelledBoard, calls: dict[str, str]) -> list[BoardRow]:
    """Return the sessions' rows.

    Those that need a person come first, so that a short pane shows them.
    """
    sessions = sorted(view.sessions, key=lambda session: session.pk not in calls)
    ids = _column([session.short_id for session in sessions], MUTED)
    roles = _column([session.shown_role or "-" for session in sessions], "bold")
    rows = []
    for session, short_id, role in zip(sessions, ids, roles, strict=True):
        chip, style = STATES[session.state]
        call, session_labels = calls.get(session.pk), view.session_labels[session.pk]
        where = [
            text.ago(session.last_seen_at),
            session_labels.woken,
            session.branch,
            session.client,
        ]
        rows.append(
            BoardRow(
                RowSubject("session", session.pk, session.pk),
                Content.assemble(short_id, role, (f"{chip:<12}", style)),
                line(call, "$text-error") if call else line(session.focus),
                line(" · ".join(filter(None, where[:1] if call else where)), MUTED),
                below=files(session_labels, ", "),
            )
        )
    return rows


def files(session_labels: labels.SessionLabels, between: str) -> Content:
    each = (
        line(str(file), "$text-warning" if file.also else MUTED) for file in session_labels.files
    )
    return Content(between).join(each)


def of_questions(view: labels.LabelledBoard) -> Content:
    """Show the oldest question of the first few askers, with the command to answer it."""
    lines = []
    for session in view.askers[:QUESTIONS_SHOWN]:
        first, *later = view.session_labels[session.pk].questions
        asked = text.shorten(first.note[:600], 200)
        if later:
            asked += f" (and {len(later)} more)"
        lines.append(line(f"{session} asks:", ALARM) + " " + line(asked, "bold"))
        lines.append(Content("  ") + line(f"Answer: {labels.answer_command(first)}"))
    if more := len(view.askers[QUESTIONS_SHOWN:]):
        lines.append(line(f"{more} more: press Enter on a session that needs you", MUTED))
    return Content("\n").join(lines)


def of_tasks(tasks: list[Task], view: labels.LabelledBoard) -> list[BoardRow]:
    roles = _column([task.role or "-" for task in tasks], "")
    return [
        BoardRow(
            RowSubject("task", task.uid, task.claimed_by or task.last_worker or task.created_by),
            Content.assemble(
                (f"{task.short_id} ", MUTED),
                (f"{task.status:<8}", STATUS_STYLES.get(task.status, "")),
                role,
            ),
            line(task.title),
            _tail(task, view.checks.get(task.pk)),
            below=_code(task, view.merges.get(task.pk)),
        )
        for task, role in zip(tasks, roles, strict=True)
    ]


def of_event(event: Event) -> BoardRow:
    headline, when = event.headline.removeprefix("agent "), clock.brief(event.created_at)
    said = f": {event.text}" if event.text else ""
    return BoardRow(
        RowSubject("event", str(event.seq), event.session_id),
        Content.assemble((f"{when} ", MUTED)),
        line(headline, EVENT_STYLES.get(event.kind, "$text-primary")) + line(said),
        Content(),
        text.clean(headline + said),
    )


def _code(task: Task, merge: labels.MergeLabel | None) -> Content:
    parts = [line(str(merge or ""), "$text-warning"), line(code.label(task), MUTED)]
    return Content(" · ").join(filter(None, parts))


def _tail(task: Task, check: labels.CheckLabel | None) -> Content:
    note = line(text.ago(task.closed_at) if task.closed_at else _status_note(task), MUTED)
    if check is None or approvals.awaited_source(task):
        return note
    said = check.short_commit if check.state in ("passed", "failed") else ""
    mark = line(f"{check.symbol} {said or 'check'}", CHECK_STYLES.get(check.state, MUTED))
    return Content(" ").join(filter(None, [mark, note]))


def _status_note(task: Task) -> str:
    """Return `board.status_note`, without the words that the status beside it already gives."""
    said = board.status_note(task)
    if said.endswith(", not approved") and task.status != TaskStatus.BLOCKED:
        return f"not approved, {said.removesuffix(', not approved')}"
    is_held = said.startswith(f"held by {short_session(task.claimed_by)},")
    return said.removeprefix("held by ") if is_held else said


def _column(values: list[str], style: str) -> list[Content]:
    width = min(max(map(cell_len, values), default=0), COLUMN_CELLS)
    cells = (line(value, style).truncate(width, ellipsis=True) for value in values)
    return [cell + " " * (width + 1 - cell.cell_length) for cell in cells]
