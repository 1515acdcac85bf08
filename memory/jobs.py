"""Says when expired prompts and activity need erasing."""

from collections.abc import Iterator

from memory.background import Job
from memory.entries import retention

RENAMED = {"memory.retention.erase_expired": retention.erase_expired}


def due() -> Iterator[Job]:
    if retention.is_due():
        yield Job(retention.erase_expired)
