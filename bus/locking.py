"""Who waits for whom at a bus, on PostgreSQL. On SQLite all writers take turns.

The steps that every task goes through share the bus's lock, and run beside each other. Any other
write has the bus to itself, so it needs no further care. Those that share lock in this order, and
so cannot deadlock:

1. the store, if they save an entry; then the bus
2. the task that they name
3. their session, then tasks that they need not wait for: its own, and the head of the queue
4. a name: a new task's key, or a worker's history
5. the bus's counter, just before the commit
"""

from contextlib import AbstractContextManager

from django.db.models import QuerySet

from bus.models import Task
from memory.store.transactions import STORE, is_on_postgresql, lock, writing


def sharing(bus_id: str, *, saves_entry: bool = False) -> AbstractContextManager[None]:
    """Open a write that shares the bus's lock: a step of a task, or a change to one session."""
    return writing(sharing=[STORE, _name(bus_id)] if saves_entry else [_name(bus_id)])


def lock_bus(bus_id: str) -> None:
    """Lock the bus until the transaction ends. A write that shares the lock keeps sharing it."""
    lock(_name(bus_id))


def unlocked(tasks: QuerySet[Task]) -> QuerySet[Task]:
    """Lock the tasks that nobody else has locked, and leave out the rest."""
    return tasks.select_for_update(skip_locked=True, no_key=True, of=["self"])


def to_update(tasks: QuerySet[Task]) -> QuerySet[Task]:
    """Do as `unlocked` does, in a form that `update()` can be called on."""
    if not is_on_postgresql():
        return tasks
    return Task.objects.filter(pk__in=unlocked(tasks).values("pk"))


def _name(bus_id: str) -> str:
    return f"bus {bus_id}"
