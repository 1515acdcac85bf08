"""Waits for other processes to write to the store, for waiting commands and for the server."""

import sqlite3
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from django.db import OperationalError, connection

from memory.store import copies
from memory.store.transactions import driver, is_on_postgresql

if TYPE_CHECKING:
    from memory.store.postgresql.notifications import Listener

CHECK_EVERY_S = 0.1


def store_key() -> tuple[str, int]:
    """Return a key for caches of rows, which differs for another store and after a restore."""
    return str(connection.settings_dict["NAME"]), copies.generation(driver())


def each_change(seconds: float, at_least_every: float) -> Iterator[None]:
    """Yield at once, after each write by another process, and at a regular interval.

    The interval is for changes that come with no write, such as a lease that runs out. If the
    database is unreachable, it keeps trying until `seconds` have passed.
    """
    deadline, due = time.monotonic() + seconds, 0.0
    with closing(_listener()) as listener:
        while True:
            try:
                is_time = listener.has_news() or time.monotonic() >= due
            except OperationalError:
                if time.monotonic() >= deadline:
                    raise
                is_time = False
            if is_time:
                due = time.monotonic() + at_least_every
                yield
            if time.monotonic() >= deadline:
                return
            time.sleep(CHECK_EVERY_S)


def news() -> AsyncGenerator[bool, None]:
    """Yield, again and again, whether any process has written since the last time. First True."""
    if is_on_postgresql():
        from memory.store.postgresql import notifications  # Loads psycopg.

        return notifications.news()
    return _news_of_file()


async def _news_of_file() -> AsyncGenerator[bool, None]:
    seen = None
    # With no timeout the check never waits for a lock, so it may run on the event loop.
    with closing(sqlite3.connect(str(connection.settings_dict["NAME"]), timeout=0)) as database:
        while True:
            before = seen
            with suppress(sqlite3.DatabaseError):
                seen = database.execute("PRAGMA data_version").fetchall()
            yield seen != before


class _FileListener:
    def __init__(self) -> None:
        self._seen: object = None

    def has_news(self) -> bool:
        before, self._seen = self._seen, driver().execute("PRAGMA data_version").fetchone()
        return bool(self._seen != before)

    def close(self) -> None:
        pass


def _listener() -> "_FileListener | Listener":
    if is_on_postgresql():
        from memory.store.postgresql.notifications import Listener  # Loads psycopg.

        return Listener(driver)
    return _FileListener()
