"""Going on while another process holds the write lock for long, as a large import does."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.db import connection, transaction

from memory.core import caller
from memory.store import failures
from memory.store.transactions import is_on_postgresql, wait_for_lock, writing

PATIENCE_S = 1.5


def is_busy(problem: BaseException) -> bool:
    return failures.explain(problem).code == "store_busy"


@contextmanager
def writing_if_free() -> Iterator[bool]:
    """For the mark that a read leaves, which is not worth failing for. Gives whether to write."""
    with ExitStack() as stack:
        try:
            if is_on_postgresql():
                stack.enter_context(_impatient_transaction())
            with _impatient():
                stack.enter_context(writing())
            is_free = True
        except failures.STORE_ERRORS as problem:
            if not is_busy(problem):
                raise
            # The resident waits less long, and cannot begin a call's write twice.
            caller.current().require_own_process()
            is_free = False
        yield is_free


@contextmanager
def _impatient_transaction() -> Iterator[None]:
    """A call whose writes are held back opens its transaction itself, and waits little anyway."""
    who = caller.current()
    if connection.in_atomic_block or who.in_resident or who.on_trial:
        yield
        return
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL lock_timeout = {int(PATIENCE_S * 1000)}")
        yield


@contextmanager
def _impatient() -> Iterator[None]:
    if is_on_postgresql() or connection.in_atomic_block:
        yield
        return
    connection.ensure_connection()
    usual_s = connection.connection.execute("PRAGMA busy_timeout").fetchone()[0] / 1000
    wait_for_lock(min(usual_s, PATIENCE_S))
    try:
        yield
    finally:
        wait_for_lock(usual_s)
