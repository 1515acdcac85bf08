"""Adds finished tasks to the personal history of the agent that did the work."""

from django.db.models import QuerySet

from bus import context
from bus.models import EventKind, Task
from memory.access.actors import JOB
from memory.core import intake, truncation
from memory.entries import creation, edits
from memory.histories import names
from memory.models import Entry, Kind, Pool
from memory.models.entries import Outcome
from memory.models.prepared import Prepared, Slot
from memory.store.transactions import lock

SOURCE = "task"
NOTE_CHARS = 400


def add(ctx: context.BusContext, task: Task, note: str) -> None:
    """Add a task that is being finished with `note`.

    Only the worker's own words go into its history.
    """
    if not (session := context.known_session(task.last_worker)):
        return
    worker = context.of_session(session, SOURCE)
    if not (name := names.of(worker.actor)):
        return
    lock(f"history {session.project_id} {name}")
    if ctx.actor.session_id != session.pk:
        hand_ins = task.events.filter(
            kind__in=(EventKind.TASK_REVIEW, EventKind.TASK_DONE), session_id=session.pk
        )
        note = hand_ins.order_by("-seq").values_list("note", flat=True).first() or ""
    remark = intake.excerpt(note, NOTE_CHARS)
    if len(note) > NOTE_CHARS:
        remark += f" (all of it: `{truncation.command_for(task.uid)}`)"
    words = " — ".join(filter(None, [task.title, remark]))
    draft = creation.EntryDraft(
        f"Finished task {task.short_id}: {words}", Pool.PROJECT, Kind.HISTORY
    )
    entry = creation.remember(worker.actor, worker.place, draft).entry
    # The team has read these words already, so they are neither listed nor up for review.
    marks = {"chatter": True, "needs_review": False}
    _entry.update({"task_uid": task.uid, "outcome": Outcome.SUCCESS, **marks}, pk=entry.pk)


@Prepared
def _entry() -> QuerySet[Entry]:
    return Entry.objects.filter(pk=Slot("pk"))


def retract(task: Task) -> None:
    """Remove the history entries of a task that was reopened."""
    told = Entry.objects.filter(keeper__gt="", task_uid=task.uid, source=SOURCE, pinned=False)
    for entry in told:
        edits.remove(JOB, entry)
