"""Gives commands their BusContext, and formats tasks and events as plain lines."""

from argparse import Namespace
from collections.abc import Iterator

from bus import backends, context
from bus.boards import board, labels
from bus.code import selectors as code
from bus.models import Event, Task, TaskStatus
from bus.tasks import selectors
from bus.traces import commits, edits
from bus.usage import tokens
from memory.cli.output import Output, facts, indented
from memory.cli.several import Several
from memory.core import text


def context_for(acting_as: str | None = None) -> context.BusContext:
    """Return a command's context, with the bus brought up to date."""
    context.require_team()
    ctx = context.for_command(acting_as)
    backends.current(ctx.bus).refresh()
    return ctx


def context_to_write(acting_as: str | None = None) -> context.BusContext:
    """Return the context for a write.

    If the server is away, fail before looking in a stale mirror.
    """
    ctx = context_for(acting_as)
    backends.of(ctx.bus).require_writable()
    return ctx


def context_to_read(out: Output, acting_as: str | None = None) -> context.BusContext:
    """Return the context for a read, and warn if the mirror may be stale."""
    ctx = context_for(acting_as)
    if trouble := backends.of(ctx.bus).trouble():
        out.warn(f"This is this machine's copy of the bus, and may be stale. {trouble.message}")
    return ctx


def _named_task(args: Namespace, ref: str) -> Task:
    ctx = context_for(vars(args).get("acting_as"))
    return selectors.get(ctx.bus, ref)


TASKS = Several("ref", _named_task, metavar="ID", help="A task's id, or either end of it.")


def task_line(task: Task) -> str:
    marks = [task.role and f"for {task.role}", task.priority and f"priority {task.priority}"]
    shown = "; ".join(str(mark) for mark in [*marks, board.status_note(task)] if mark)
    return f"{task.short_id}  {task.status:<7}  {task.title}" + (f"  ({shown})" if shown else "")


def event_line(event: Event) -> str:
    said = f": {indented(event.text)}" if event.text else ""
    return f"{text.ago(event.created_at):>7}  {event.headline}{said}"


def handover(task: Task, feedback: list[Event], files: list[str]) -> Iterator[str]:
    """Yield everything that whoever takes a task should know."""
    yield task_line(task)
    if task.detail:
        yield f"Detail: {indented(task.detail)}"
    if task.trusted_check:
        yield f"Check, to pass before it is done: {indented(task.trusted_check)}"
    if task.status != TaskStatus.DOING and (where := code.location(task)):
        yield f"Code: {where}"
    if files:
        yield f"Files changed so far: {', '.join(files)}"
    for event in feedback:
        yield f"{event.speaker} {event.verb}, {text.ago(event.created_at)}: {indented(event.note)}"


def task_details(task: Task, history: list[Event], *, for_person: bool) -> Iterator[str]:
    used = tokens.of_task(task)
    check = task.trusted_check
    if task.check_source and for_person:
        check = f"{task.check_command}  (not approved: aisquare task approve {task.short_id})"
    yield from facts(
        [
            ("id", task.uid),
            ("title", task.title),
            ("status", ", ".join(filter(None, [task.status, board.status_note(task, whole=True)]))),
            ("role", task.role),
            ("priority", task.priority),
            ("key", task.key_is_explicit and task.key),
            *(("needs", f"{need} ({need.status})") for need in task.needs.all()),
            ("check", indented(check)),
            ("code", code.location(task)),
            ("diff", code.diff_command(task)),
            ("merge", indented(labels.describe_merge(task))),
            ("tokens", used.in_full if used else ""),
            ("files", ", ".join(edits.files_of(task))),
            *(("commit", indented(f"{c['commit']} {c['subject']}")) for c in commits.of(task)),
            ("detail", indented(task.detail)),
        ]
    )
    yield "\nHistory"
    for event in history:
        said = f": {indented(event.note)}" if event.note else ""
        forced = " (forced)" if event.forced else ""
        yield f"{text.ago(event.created_at):>7}  {event.speaker} {event.verb}{forced}{said}"
