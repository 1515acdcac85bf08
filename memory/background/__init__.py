"""Runs background jobs: each app says what is due, and a worker queues and runs it.

An app's `jobs.py`, which only workers import, defines:

- `due()`, which yields a `Job` for each piece of work that the app's tables show is waiting;
- optionally `is_held_up()`, true while failed work will soon be due again, so the worker stays;
- optionally `RENAMED`, which maps the dotted paths that earlier releases queued to their functions.

Hooks import this module, so it loads neither django-q2 nor anything else that is slow.
"""

from collections.abc import Callable
from dataclasses import dataclass

from django.db import transaction
from django.dispatch import Signal

from memory.core import caller
from memory.core.errors import AisquareError

SWITCH = "AISQUARE_WORKER"

# Sent after a commit that made work due. The site answers it by starting a worker process.
work_due = Signal()


@dataclass(frozen=True)
class Job:
    """A call for the worker to make. The function must be defined at the top of a module."""

    function: Callable[..., object]
    args: tuple[object, ...] = ()
    # True if other machines wait for it. After a failure it is then tried again sooner.
    urgent: bool = False


class Postponed(AisquareError):
    """Raised by a job for a failure that another attempt right away would not cure."""


def worker_is_wanted() -> bool:
    """Return False if the caller has turned the background worker off."""
    return caller.current().switch(SWITCH, default=True)


def wake_worker() -> None:
    """Have a worker look for due work, once the current transaction has committed."""
    if worker_is_wanted():
        transaction.on_commit(lambda: work_due.send(None), robust=True)
