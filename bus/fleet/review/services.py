"""Sends a person's comments on a task's code to its author, as one message."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from bus import backends
from bus.context import BusContext
from bus.models import Task, TaskStatus
from memory.core import intake, text

QUOTED_BYTES = 160


@dataclass(frozen=True, order=True)
class LineComment:
    path: str
    line: int
    # The line was removed, so its number is that of the old file.
    is_removed: bool
    commit: str
    code: str
    text: str


def send_back(ctx: BusContext, task: Task, note: str, comments: Sequence[LineComment]) -> None:
    """Reopen the task with all the comments. If it is being redone already, add them as a note.

    Either way they stay with the task, so whoever claims it next reads them.
    """
    said = intake.prose(_message(task, note, comments), "review", required=True)
    backend = backends.of(ctx.bus)
    if task.status in (TaskStatus.TODO, TaskStatus.DOING):
        backend.send_note(ctx, text=said, task=task)
    else:
        backend.move_task(ctx, task, "reopen", said)


def _message(task: Task, note: str, comments: Sequence[LineComment]) -> str:
    commit = task.code["commit"] if task.code else ""
    parts = [note.strip()]
    if comments:
        parts.append(f"{text.count(len(comments), 'comment')} on commit {commit[:8]}:")
    for number, comment in enumerate(sorted(comments), 1):
        marks = [
            "a removed line, numbered as it was" if comment.is_removed else "",
            f"as of commit {comment.commit[:8]}" if comment.commit != commit else "",
        ]
        aside = f" ({'; '.join(filter(None, marks))})" if any(marks) else ""
        quoted = text.shorten(text.one_line(comment.code), QUOTED_BYTES)
        body = textwrap.indent(f"> {quoted}\n{comment.text.strip()}", "   ")
        parts.append(f"{number}. {text.one_line(comment.path)}:{comment.line}{aside}\n{body}")
    return "\n".join(filter(None, parts))
