"""Lets the server's request threads share a small pool of PostgreSQL connections."""

from django.db import connection

from memory.store.transactions import is_on_postgresql


def start() -> None:
    """Turn the pool on. Call it before a second thread starts."""
    if is_on_postgresql():
        from memory.store.postgresql.base import POOL  # Loads psycopg.

        connection.close()
        connection.settings_dict["OPTIONS"]["pool"] = POOL


def give_back() -> None:
    """Return this thread's connection to the pool. Django does so only after a request."""
    if is_on_postgresql():
        connection.close()
