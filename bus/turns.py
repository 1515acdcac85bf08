"""One activity entry for each turn that changed files, whether or not the bus is on."""

from collections.abc import Sequence
from pathlib import Path

from django.db.models import F, Value
from django.db.models.functions import Concat

from bus import edits, seats
from bus.models import Session
from bus.seats import Seat
from memory import activity, capture, traffic
from memory.core import limits, text
from memory.models import Voice
from memory.store.transactions import writing
from memory.transcripts import turntext

ACTION = "edited"
FILES_NAMED = 3


def note_changes(seat: Seat, files: Sequence[Path]) -> None:
    """Only the first change of a file in a turn costs a write."""
    assert seat.session
    noted = seat.session.turn_files.splitlines()
    spots = filter(None, (edits.spot_of(seat, file) for file in files[: limits.FILES]))
    paths = [
        path
        for spot in spots
        if (path := _name(seat, spot)) not in noted
        if len(noted) < limits.FILES and capture.is_on(spot.project_id, seat.session.pk)
    ]
    if paths:
        # Appended by the database, since an agent's tool calls run side by side.
        more = Concat(F("turn_files"), Value("".join(f"{path}\n" for path in paths)))
        with writing():
            Session.objects.filter(pk=seat.session.pk).update(turn_files=more)


def finish(seat: Seat, closing_words: str = "") -> None:
    """Call inside the transaction in which the seat's session was read."""
    if seat.session and closing_words:
        traffic.capture_answer(seat.actor, seat.place, closing_words, seat.session.last_prompt_at)
    if not (seat.session and seat.session.turn_files):
        return
    files = list(dict.fromkeys(seat.session.turn_files.splitlines()))
    seats.update_session(seat.session, turn_files="")
    words = turntext.kept(Voice.AGENT, closing_words) or _naming(files)
    activity.record(
        seat.actor, seat.place, words, action=ACTION, files=files, task_uid=_task_of(seat)
    )


def _name(seat: Seat, spot: edits.Spot) -> str:
    is_here = spot.project_id == seat.place.project.pk
    return text.one_line(spot.path if is_here else f"{spot.checkout}/{spot.path}")


def _naming(files: list[str]) -> str:
    more = f" and {len(files) - FILES_NAMED} more" if len(files) > FILES_NAMED else ""
    return f"Changed {', '.join(files[:FILES_NAMED])}{more}."


def _task_of(seat: Seat) -> str:
    """By its last edit, since the session may have handed the task in before it stopped."""
    if not (seat.bus.is_on and seat.session):
        return ""
    latest = seat.session.edits.order_by("-edited_at").values_list("task__uid", flat=True)
    return latest.first() or ""
