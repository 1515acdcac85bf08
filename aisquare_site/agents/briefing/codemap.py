"""Draws the code map for the API and the MCP tool."""

from bus.tasks import selectors
from memory.projects.scope import Scope
from snapshots import maps
from snapshots.files import scanner

DETAIL_CHARS = 400


def map_for(
    here: Scope, task: str | None, budget: int, progress: scanner.Progress = scanner.unseen
) -> maps.RankedMap:
    """Return the code map for `task`, which defaults to the task that the session holds."""
    if task is None:
        held = selectors.held_by(here.actor.session_id) if here.actor.session_id else []
        task = " ".join(f"{one.title} {one.detail[:DETAIL_CHARS]}" for one in held[:1])
    return maps.draw(here.place, task, budget, progress)
