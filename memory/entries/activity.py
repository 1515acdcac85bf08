"""The part of the activity log that is written by itself: turns, commits and the like."""

from collections.abc import Sequence

from memory.access.actors import Actor
from memory.core import intake, limits
from memory.entries import creation, storage
from memory.models import Entry, Kind, Pool
from memory.projects import capture, places
from memory.store.transactions import writing


def record(
    actor: Actor,
    place: places.Place,
    text: str,
    *,
    action: str,
    why: str = "",
    outcome: str = "",
    files: Sequence[str] = (),
    task_uid: str = "",
) -> Entry | None:
    """None when capture is off. Every call is a new entry, and what is too long is cut.

    `files` are paths from the top of the checkout.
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
        why=intake.excerpt(why, limits.ACTIVITY_CHARS),
        outcome=outcome,
    )
    entry = creation.build(actor, place, draft)
    entry.task_uid, entry.chatter, entry.needs_review = task_uid, True, False
    with writing():
        places.register(place)
        storage.insert(actor, [entry])
    return entry
