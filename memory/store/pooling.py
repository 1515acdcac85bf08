"""A server's connections to PostgreSQL. It has a thread for each request, and they share a few."""

from django.db import connection

from memory.store.transactions import is_on_postgresql


def start() -> None:
    """Call before there is a second thread."""
    if is_on_postgresql():
        from memory.store.postgresql.base import POOL

        connection.close()
        connection.settings_dict["OPTIONS"]["pool"] = POOL


def give_back() -> None:
    """For a thread that serves no request, when it has done reading."""
    if is_on_postgresql():
        connection.close()
