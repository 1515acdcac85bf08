"""Adds the entries of the activity log that nobody writes on purpose, such as turns and commits."""

from collections.abc import Sequence

from memory.access.actors import Actor
from memory.core import intake, limits
from memory.entries import creation, storage
from memory.kinds import EntryWrite
from memory.models import Entry, Kind, Pool
from memory.projects import capture, places
from memory.store.transactions import writing


def record(
    actor: Actor,
    place: places.Place,
    text: str,
    *,
    action: str,
    outcome: str = "",
    files: Sequence[str] = (),
    task_uid: str = "",
) -> Entry | None:
    """Add an entry to the log, and return it. Return None if capture is off.

    Every call makes a new entry, and text that is too long is cut. `files` are paths from the top
    of the checkout.
    """
    if not capture.is_on(place.project.pk, actor.session_id):
        return None
    paths = [path for path in dict.fromkeys(files) if len(path) <= limits.PATH_CHARS]
    draft = creation.EntryDraft(
        intake.excerpt(text, limits.ACTIVITY_CHARS) or action,
        pool=Pool.PROJECT,
        kind=Kind.ACTIVITY,
        files=paths[: limits.FILES],
        action=action,
        outcome=outcome,
    )
    entry = creation.build(actor, place, draft)
    entry.task_uid, entry.chatter, entry.needs_review = task_uid, True, False
    with writing():
        places.register(place)
        storage.insert(actor, [EntryWrite(entry, place)])
    return entry
