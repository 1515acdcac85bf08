"""Background work. Each app says what is due from its own tables; a worker queues and runs it.

This module is on the hooks' path, so it loads neither django-q2 nor anything else that is slow.
"""

from django.db import transaction

from memory.core import caller
from memory.core.errors import AisquareError

SWITCH = "AISQUARE_WORKER"


class Postponed(AisquareError):
    """A job's failure that another attempt right away would not cure."""


def worker_is_wanted() -> bool:
    return caller.current().switch(SWITCH, default=True)


def wake_worker() -> None:
    """Once the current transaction has committed, see to it that a worker looks for due work."""
    if worker_is_wanted():
        from aisquare_site import spawn

        transaction.on_commit(spawn.on_demand, robust=True)
