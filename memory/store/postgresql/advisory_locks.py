"""Takes PostgreSQL's advisory locks, which work across machines and end with their holder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import blake2b

import psycopg
from django.db import connection

from memory.store.postgresql import address
from memory.store.postgresql.notifications import CHANNEL


def key_of(name: str) -> int:
    """Return the number by which PostgreSQL knows the named lock."""
    return int.from_bytes(blake2b(name.encode(errors="replace"), digest_size=8).digest()) >> 1


def take(names: Sequence[str], *, shared: bool = False, announce: bool = False) -> None:
    """Lock the names until the open transaction ends. With `announce`, its commit is notified."""
    function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
    calls = [f"{function}({key_of(name)})" for name in names]
    if announce:
        calls.append(f"pg_notify('{CHANNEL}', '')")
    if calls:
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {', '.join(calls)}")


@contextmanager
def holding(name: str, wait: float) -> Iterator[None]:
    """Hold the named lock. Raise TimeoutError after `wait` seconds.

    It opens its own connection, because a job may close Django's.
    """
    with address.connected() as database:
        database.execute(f"SET lock_timeout = {max(int(wait * 1000), 1)}")
        try:
            database.execute("SELECT pg_advisory_lock(%s)", [key_of(name)])
        except psycopg.errors.LockNotAvailable:
            raise TimeoutError(f"another process holds {name}") from None
        yield


class SharedLock:
    """A lock that many processes hold at once, to show that at least one is alive."""

    def __init__(self, name: str) -> None:
        self._key = key_of(name)
        self._database: address.Connection | None = None

    def renew(self) -> None:
        """Take the lock. Call it regularly, because a restart of PostgreSQL frees every lock."""
        if self._database is None or self._database.closed:
            self._database = address.connect()
        with address.as_django_errors():
            self._database.execute("SELECT pg_advisory_lock_shared(%s)", [self._key])


def is_held(name: str) -> bool:
    """Return whether any process holds the named lock."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT EXISTS (SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database"
            " WHERE datname = current_database() AND locktype = 'advisory' AND granted"
            " AND (classid::bigint << 32 | objid::bigint) = %s)",
            [key_of(name)],
        )
        return bool(cursor.fetchone()[0])
