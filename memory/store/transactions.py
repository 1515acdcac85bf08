"""Opens the transactions in which services write.

SQLite has one lock for all writers. PostgreSQL has a lock for each name, held until the commit,
and `writing()` takes the one named STORE. To stay free of deadlocks, take STORE before any other
name, and names before rows.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from django.db import connection, transaction

from memory.core import caller

STORE = "store"


@dataclass
class _DeferredCommit:
    """The state of a `commit_at_end` block."""

    stack: ExitStack
    turn: AbstractContextManager
    began_sharing: bool = False


# The names that the open write shares with others; None outside a write.
_shared: ContextVar[Sequence[str] | None] = ContextVar("shared", default=None)
_held: ContextVar[_DeferredCommit | None] = ContextVar("held", default=None)


@contextmanager
def writing(*, sharing: Sequence[str] = ()) -> Iterator[None]:
    """Open one short transaction, after other writers have finished, so its reads stay true.

    With `sharing` it waits only for writers that `lock` one of these names, and runs beside all
    others. It must then lock the rows that it depends on.

    A nested call joins the open transaction, so both fail together and no savepoint is needed.
    """
    if _shared.get() is not None:
        yield
        return
    if held := _held.get():
        sharing = _join(held, sharing)
    token = _shared.set(sharing)
    try:
        with transaction.atomic():
            if is_on_postgresql():
                from memory.store.postgresql import advisory_locks  # Loads psycopg.

                advisory_locks.take(sharing or [STORE], shared=bool(sharing), announce=True)
            yield
    finally:
        _shared.reset(token)


def _join(held: _DeferredCommit, sharing: Sequence[str]) -> Sequence[str]:
    """Open or join a `commit_at_end` transaction, and return the names that it may share."""
    if not connection.in_atomic_block:
        held.stack.enter_context(held.turn)
        held.stack.enter_context(transaction.atomic())
        held.began_sharing = bool(sharing)
        return sharing
    if held.began_sharing and is_on_postgresql():
        # This transaction holds row locks already, so waiting for a name now could deadlock.
        caller.current().require_own_process()
    return ()


def lock(*names: str) -> None:
    """Lock these names until the commit, so that writers of the same thing take turns.

    Call it inside a write, before reading what the write depends on. A name that this write shares
    stays shared.
    """
    if is_on_postgresql() and connection.in_atomic_block:
        from memory.store.postgresql import advisory_locks  # Loads psycopg.

        advisory_locks.take(sorted(set(names).difference(_shared.get() or ())))


@contextmanager
def commit_at_end(turn: AbstractContextManager | None = None) -> Iterator[None]:
    """Keep the block's writes uncommitted until it ends. A block that only reads takes no lock.

    `turn` is entered before the first write, and left after the commit.
    """
    with ExitStack() as stack:
        token = _held.set(_DeferredCommit(stack, turn or nullcontext()))
        try:
            yield
        finally:
            _held.reset(token)


@contextmanager
def committing_at_once() -> Iterator[None]:
    """Suspend `commit_at_end`, for writes that are harmless if the command reruns."""
    token = _held.set(None)
    try:
        yield
    finally:
        _held.reset(token)


def wait_for_lock(seconds: float) -> None:
    """Set how long this connection's writes queue behind another process."""
    wait_ms = int(seconds * 1000)
    if is_on_postgresql():
        # To PostgreSQL, 0 is for ever.
        connection.lock_wait_ms = wait_ms = max(wait_ms, 1)  # type: ignore[attr-defined]
    setting = "SET lock_timeout" if is_on_postgresql() else "PRAGMA busy_timeout"
    driver().execute(f"{setting} = {wait_ms}")


def is_on_postgresql() -> bool:
    return connection.vendor == "postgresql"


def driver() -> Any:
    """Return the sqlite3 or psycopg connection under Django's, reconnecting if it has ended."""
    connection.close_if_health_check_failed()
    connection.ensure_connection()
    return connection.connection
