"""Approves a task from a web page, unless it was changed after the person read it."""

import hashlib
import json

from bus.context import BusContext
from bus.models import OPEN, Task
from bus.tasks import trust, updates
from memory.core.errors import AisquareError
from memory.store.transactions import writing


def awaited_source(task: Task) -> str:
    """Return the remote caller or user whose words in this task await approval, or ""."""
    return (task.untrusted_source or task.check_source) if task.status in OPEN else ""


def fingerprint(task: Task) -> str:
    """Return a digest of the fields that a person approves."""
    words = [task.uid, task.title, task.detail, task.role, task.check_command]
    return hashlib.sha256(json.dumps(words).encode()).hexdigest()[:32]


def approve_as_seen(ctx: BusContext, task: Task, seen: str) -> Task:
    """Approve the task if `seen` holds its present fingerprint. `seen` may hold several."""
    with writing():
        if fingerprint(updates.fresh(task)) not in seen.split():
            message = f"Task {task.short_id} has changed since you read it. Read it again."
            raise AisquareError("conflict", message, task.uid)
        return trust.approve(ctx, task)
