"""Working on another store, in a process that is a caller's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import DEFAULT_DB_ALIAS as DEFAULT
from django.db import connections

from memory.core import caller
from memory.store import location


@contextmanager
def in_home_of(who: caller.Caller) -> Iterator[None]:
    with caller.serving(who), opened(location.settings()):
        yield


@contextmanager
def opened(database: dict[str, Any]) -> Iterator[None]:
    """For this thread and those that start meanwhile. The usual connection is left as it is."""
    usual, usual_settings = connections[DEFAULT], connections.settings[DEFAULT]
    connections.settings.update(connections.configure_settings({DEFAULT: database}))
    connections[DEFAULT] = other = connections.create_connection(DEFAULT)
    try:
        yield
    finally:
        connections[DEFAULT], connections.settings[DEFAULT] = usual, usual_settings
        other.close()
