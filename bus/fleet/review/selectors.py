"""Tells the boards which tasks wait to be merged, and which of them for a person."""

from bus.boards.labels import MergeLabel
from bus.fleet.merging import selectors as merges
from bus.fleet.models import Merge, MergeState
from bus.models import Bus, Task, TaskStatus


def merge_labels(bus: Bus) -> dict[int, MergeLabel]:
    waiting = merges.unmerged(bus)
    held = Merge.objects.filter(task__bus_id=bus.pk, state=MergeState.UNAPPROVED)
    unapproved = {
        merge.task_id
        for merge in (held.select_related("task") if waiting else ())
        if merge.commit == merges.commit_of(merge.task)
    }
    return {key: MergeLabel(key in unapproved, reason) for key, reason in waiting.items()}


def merge_outcome(task: Task) -> str:
    """Say where the queue merged a done task, or return "" if it has not."""
    merge = merges.current(task) if task.status == TaskStatus.DONE else None
    if merge and merge.state == MergeState.MERGED:
        return f"merged into {merge.target} at {merge.result[:8]}"
    return ""
