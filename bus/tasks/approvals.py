"""Says whose words in a task await a person's approval."""

from bus.models import OPEN, Task


def awaited_source(task: Task) -> str:
    """Return the remote caller or user whose words in this task await approval, or ""."""
    return (task.untrusted_source or task.check_source) if task.status in OPEN else ""
