"""Approving from a page, which a remote caller may have outrun."""

import hashlib
import json

from bus.context import BusContext
from bus.models import OPEN, Task
from bus.tasks import trust, updates
from memory.core.errors import AisquareError
from memory.store.transactions import writing


def awaited_source(task: Task) -> str:
    """The remote caller whose work waits for a person, if any does."""
    return (task.untrusted_source or task.check_source) if task.status in OPEN else ""


def fingerprint(task: Task) -> str:
    words = [task.uid, task.title, task.detail, task.role, task.check_command]
    return hashlib.sha256(json.dumps(words).encode()).hexdigest()[:32]


def approve_as_seen(ctx: BusContext, task: Task, seen: str) -> Task:
    """`seen` holds the fingerprint of the task as the person read it."""
    with writing():
        if fingerprint(updates.fresh(task)) not in seen.split():
            message = f"Task {task.short_id} has changed since you read it. Read it again."
            raise AisquareError("conflict", message, task.uid)
        return trust.approve(ctx, task)
