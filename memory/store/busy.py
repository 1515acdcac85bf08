"""Lets a command skip a minor write while another process holds the write lock for long."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.db import connection, transaction

from memory.core import caller
from memory.store import failures
from memory.store.transactions import is_on_postgresql, wait_for_lock, writing

PATIENCE_S = 1.5


def is_busy(problem: BaseException) -> bool:
    """Return whether an error means that another process has the store locked."""
    return failures.explain(problem).code == "store_busy"


@contextmanager
def writing_if_free() -> Iterator[bool]:
    """Open a write if the lock comes within `PATIENCE_S`, and yield whether it did.

    Use it for the small writes that a read makes, such as a usage mark, which are not worth failing
    for.
    """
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
            # The resident has a shorter timeout and cannot open a command's write twice, so let the
            # caller's own process try.
            caller.current().require_own_process()
            is_free = False
        yield is_free


@contextmanager
def _impatient_transaction() -> Iterator[None]:
    """Open a PostgreSQL transaction with a short lock timeout.

    A command in the resident or in a retry opens its own transaction, and has a short timeout
    already.
    """
    who = caller.current()
    if connection.in_atomic_block or who.in_resident or who.on_trial:
        yield
        return
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL lock_timeout = {int(PATIENCE_S * 1000)}")
        yield


@contextmanager
def _impatient() -> Iterator[None]:
    """Shorten SQLite's lock timeout inside the block."""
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
