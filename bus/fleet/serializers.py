"""The JSON of the fleet's records."""

from bus.fleet import models
from memory.core import text
from memory.core.schema import Out, Timestamp


class MergeOut(Out):
    task_id: str
    commit: str
    state: str
    reason: str | None
    target: str | None
    result: str | None
    updated_at: Timestamp


def merge(row: models.Merge) -> MergeOut:
    return {
        "task_id": row.task.uid,
        "commit": row.commit,
        "state": row.state,
        "reason": row.reason or None,
        "target": row.target or None,
        "result": row.result or None,
        "updated_at": text.timestamp(row.updated_at),
    }
