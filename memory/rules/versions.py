"""What counts as a change to a rule or a conflict, for the forms that approve or settle one."""

from typing import Any

from memory.models import Entry, Kind
from memory.rules.models import Rule
from memory.rules.models.conflicts import Conflict
from memory.web.versions import changed_at, state

_of_any_entry = state.dispatch(Entry)


@state.register
def _of_entry(entry: Entry) -> dict[str, Any]:
    if entry.kind != Kind.RULE:
        return _of_any_entry(entry)
    rule = Rule.of(entry)
    globs = {"command globs": rule.on_command, "path globs": rule.on_path}
    return _of_any_entry(entry) | globs | {"block": rule.blocks, "category": rule.category}


@state.register
def _of_conflict(conflict: Conflict) -> dict[str, Any]:
    sides = {"older": state(conflict.old), "newer": state(conflict.new)}
    return {"resolution": conflict.resolution} | {
        f"{name} of the {side}": value for side in sides for name, value in sides[side].items()
    }


@changed_at.register
def _conflict_changed_at(conflict: Conflict) -> float:
    return max(changed_at(conflict.old), changed_at(conflict.new))
