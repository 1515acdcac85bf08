"""The one way in which services open a write."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from hashlib import blake2b

from django.db import connection, transaction

_is_writing = ContextVar("is_writing", default=False)
_held: ContextVar[tuple[ExitStack, AbstractContextManager] | None] = ContextVar(
    "held", default=None
)


@contextmanager
def writing() -> Iterator[None]:
    """One short transaction. On SQLite it takes the write lock at once, so reads in it are true.

    A service that calls another shares its transaction: they fail as one, and spare a savepoint.
    """
    if _is_writing.get():
        yield
        return
    if (held := _held.get()) and not connection.in_atomic_block:
        stack, turn = held
        stack.enter_context(turn)
        stack.enter_context(transaction.atomic())
    token = _is_writing.set(True)
    try:
        with transaction.atomic():
            yield
    finally:
        _is_writing.reset(token)


@contextmanager
def commit_at_end(turn: AbstractContextManager | None = None) -> Iterator[None]:
    """Keep the block's writes uncommitted until it ends. A block that only reads takes no lock.

    `turn` is entered before the first write, and left after the commit.
    """
    with ExitStack() as stack:
        token = _held.set((stack, turn or nullcontext()))
        try:
            yield
        finally:
            _held.reset(token)


def wait_for_lock(seconds: float) -> None:
    """Set how long this connection's writes queue behind another process."""
    connection.ensure_connection()
    connection.connection.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")


def lock(*names: str) -> None:
    """Inside a write: writers that name the same thing take turns, each until its commit.

    Call it before reading what the write depends on. SQLite's one lock covers every name.
    """
    if connection.vendor == "postgresql" and names:
        keys = sorted(
            int.from_bytes(blake2b(n.encode(), digest_size=8).digest(), signed=True) for n in names
        )
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT pg_advisory_xact_lock(key) FROM unnest(%s::bigint[]) key", [keys]
            )
