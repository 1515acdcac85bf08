"""Saves one activity entry for each turn that changed files, whether or not the bus is on."""

from collections.abc import Sequence
from pathlib import Path

from django.db.models import F, Value
from django.db.models.functions import Concat

from bus import context
from bus.context import BusContext
from bus.models import Session
from bus.traces import edits
from bus.values import ProjectFile
from memory.core import limits, text
from memory.entries import activity
from memory.projects import capture, traffic
from memory.store.transactions import writing
from memory.transcripts.models import TurnKind
from memory.transcripts.storage import turntext

ACTION = "edited"
FILES_NAMED = 3


def note_changes(ctx: BusContext, files: Sequence[Path]) -> None:
    """Add files to those changed in this turn. Only a file's first change costs a write."""
    assert ctx.session
    noted = ctx.session.turn_files.splitlines()
    spots = filter(None, (edits.locate_file(ctx, file) for file in files[: limits.FILES]))
    paths = [
        path
        for spot in spots
        if (path := _name(ctx, spot)) not in noted
        if len(noted) < limits.FILES and capture.is_on(spot.project_id, ctx.session.pk)
    ]
    if paths:
        # Appended by the database, since an agent's tool calls run side by side.
        more = Concat(F("turn_files"), Value("".join(f"{path}\n" for path in paths)))
        with writing():
            Session.objects.filter(pk=ctx.session.pk).update(turn_files=more)


def finish(ctx: BusContext, closing_words: str = "") -> None:
    """Save the turn's answer and its entry. Call inside the transaction that read the session."""
    if ctx.session and closing_words:
        answer = turntext.kept(TurnKind.AGENT, closing_words)
        traffic.capture_answer(ctx.actor, ctx.place, answer, ctx.session.last_prompt_at)
    if not (ctx.session and ctx.session.turn_files):
        return
    files = list(dict.fromkeys(ctx.session.turn_files.splitlines()))
    context.update_session(ctx.session, turn_files="")
    words = turntext.kept(TurnKind.AGENT, closing_words) or _naming(files)
    activity.record(ctx.actor, ctx.place, words, action=ACTION, files=files, task_uid=_task_of(ctx))


def _name(ctx: BusContext, spot: ProjectFile) -> str:
    is_here = spot.project_id == ctx.place.project.pk
    return text.one_line(spot.path if is_here else f"{spot.checkout}/{spot.path}")


def _naming(files: list[str]) -> str:
    more = f" and {len(files) - FILES_NAMED} more" if len(files) > FILES_NAMED else ""
    return f"Changed {', '.join(files[:FILES_NAMED])}{more}."


def _task_of(ctx: BusContext) -> str:
    """Return the task of the session's last edit, since it may have handed that task in already."""
    if not (ctx.bus.is_on and ctx.session):
        return ""
    latest = ctx.session.edits.order_by("-edited_at").values_list("task__uid", flat=True)
    return latest.first() or ""
