"""Listens for commits with LISTEN. Every write sends a NOTIFY; see `store.transactions`."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress

import psycopg
from django.db import OperationalError, connection

from memory.store.postgresql import address

CHANNEL = "aisquare"
RETRY_S = 0.3
QUIET_S = 1


class Listener:
    """Listens on Django's own connection, for a command that waits."""

    def __init__(self, driver: Callable[[], address.Connection]) -> None:
        self._driver = driver
        self._database: address.Connection | None = None

    def has_news(self) -> bool:
        """Return whether another process has committed since the last call.

        A new connection counts as a commit, because notices sent while disconnected are lost.
        """
        with address.as_django_errors():
            database = self._driver()
            if database is not self._database:
                database.execute(f"LISTEN {CHANNEL}")
                self._database = database
                return True
            senders = {notice.pid for notice in database.notifies(timeout=0)}
            return bool(senders - {database.info.backend_pid})

    def close(self) -> None:
        """Stop listening. PostgreSQL keeps every notice for a listener that never reads."""
        if self._database and self._database is connection.connection:
            with suppress(OperationalError), address.as_django_errors():
                self._database.execute(f"UNLISTEN {CHANNEL}")


async def news() -> AsyncGenerator[bool, None]:
    """Yield whether there were commits since the last time, waiting a while for one."""
    while True:
        with suppress(psycopg.Error):
            parameters = address.parameters(address.current_url())
            async with await psycopg.AsyncConnection.connect(**parameters, autocommit=True) as line:
                await line.execute(f"LISTEN {CHANNEL}")
                yield True
                while True:
                    yield bool([one async for one in line.notifies(timeout=QUIET_S, stop_after=1)])
        yield False
        await asyncio.sleep(RETRY_S)
