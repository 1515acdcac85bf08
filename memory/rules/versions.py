"""What counts as a change to a conflict, for the forms that settle one."""

from typing import Any

from memory.rules.models.conflicts import Conflict
from memory.web.versions import changed_at, state


@state.register
def _of_conflict(conflict: Conflict) -> dict[str, Any]:
    return {
        "the older": conflict.old.text,
        "the newer": conflict.new.text,
        "resolution": conflict.resolution,
        "_sides": [state(conflict.old), state(conflict.new)],
    }


@changed_at.register
def _conflict_changed_at(conflict: Conflict) -> float:
    return max(changed_at(conflict.old), changed_at(conflict.new))
