"""The code map for whoever asks. A session that names no task is taken to mean the one it holds."""

from bus.tasks import reading
from memory.scope import Scope
from snapshots import mapping, syncing

DETAIL_CHARS = 400


def map_for(
    here: Scope, task: str | None, budget: int, progress: syncing.Progress = syncing.unseen
) -> mapping.Map:
    if task is None:
        held = reading.held_by(here.actor.session_id) if here.actor.session_id else []
        task = " ".join(f"{one.title} {one.detail[:DETAIL_CHARS]}" for one in held[:1])
    return mapping.draw(here.place, task, budget, progress)
