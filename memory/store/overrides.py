"""Points Django at another database for a while. Do not use it in the resident."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import DEFAULT_DB_ALIAS as DEFAULT
from django.db import connections

from memory.core import caller
from memory.store import location


@contextmanager
def in_home_of(who: caller.Caller) -> Iterator[None]:
    """Act as another caller, on that caller's store, inside the block."""
    with caller.serving(who), opened(location.settings()):
        yield


@contextmanager
def opened(database: dict[str, Any]) -> Iterator[None]:
    """Make `database` the default, for this thread and for threads started in the block.

    The usual connection is left open and comes back afterwards.
    """
    usual, usual_settings = connections[DEFAULT], connections.settings[DEFAULT]
    connections.settings.update(connections.configure_settings({DEFAULT: database}))
    connections[DEFAULT] = other = connections.create_connection(DEFAULT)
    try:
        yield
    finally:
        connections[DEFAULT], connections.settings[DEFAULT] = usual, usual_settings
        other.close()
