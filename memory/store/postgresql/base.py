"""Adapts Django's PostgreSQL backend to hold whatever SQLite holds, and to survive a restart."""

import json
import selectors
from typing import Any

import psycopg
from django.db.backends.postgresql import base, operations
from psycopg.types.string import StrDumperUnknown

from memory.store.postgresql.address import Connection
from memory.store.postgresql.schema import SchemaEditor

# The pool of one server process. Python runs one thread at a time, so more connections would only
# hold locks for longer.
POOL = {
    "min_size": 2,
    "max_size": 8,
    # Requests wait out a short restart.
    "timeout": 15,
    # By default the pool retries ever less often, and would stay down after PostgreSQL is back.
    "reconnect_timeout": 1,
    "reconnect_failed": lambda pool: pool.check(),
}


class Operations(operations.DatabaseOperations):
    integer_field_ranges = operations.DatabaseOperations.integer_field_ranges | {
        "IntegerField": (-(2**63), 2**63 - 1),
        "PositiveIntegerField": (0, 2**63 - 1),
    }

    def lookup_cast(self, lookup_type: str, internal_type: Any = None) -> str:
        """Compare without case in the default collation, since C knows only ASCII's cases."""
        cast = super().lookup_cast(lookup_type, internal_type)
        return 'UPPER(%s::text COLLATE "default")' if cast.startswith("UPPER(") else cast

    def adapt_integerfield_value(self, value: Any, internal_type: Any) -> Any:
        return value

    def adapt_json_value(self, value: Any, encoder: Any) -> str:
        return json.dumps(value, cls=encoder)


class TextDumper(StrDumperUnknown):
    """Replaces NUL, which PostgreSQL's text cannot hold.

    Saved text has none, but values in lookups and names from outside may.
    """

    def dump(self, obj: str) -> bytes:
        return obj.replace("\0", "\ufffd").encode(errors="replace")


class DatabaseWrapper(base.DatabaseWrapper):
    # Any SQLite store must restore here. SQLite enforces no length and has only 64-bit integers,
    # and jsonb would reorder the keys of a page's properties.
    data_types = base.DatabaseWrapper.data_types | {
        **dict.fromkeys(("CharField", "SlugField", "JSONField"), "text"),
        **dict.fromkeys(("IntegerField", "PositiveIntegerField"), "bigint"),
    }
    ops_class = Operations
    SchemaEditorClass = SchemaEditor
    # Set by `transactions.wait_for_lock`, and applied to later connections too.
    lock_wait_ms: int | None = None

    def get_connection_params(self) -> dict[str, Any]:
        if fault := self.settings_dict.get("FAULT"):
            raise fault
        parameters = super().get_connection_params()
        parameters["context"].register_dumper(str, TextDumper)
        if self.lock_wait_ms is not None:
            parameters["options"] += f" -c lock_timeout={self.lock_wait_ms}"
        return parameters

    def get_new_connection(self, conn_params: Any) -> Any:
        connection = super().get_new_connection(conn_params)
        while self.pool and _has_ended(connection):
            self.pool.putconn(connection)
            connection = super().get_new_connection(conn_params)
        return connection

    def close_if_health_check_failed(self) -> None:
        """Close a connection that the server has ended.

        Django calls this before each query, but its own version checks once a request, and commands
        have none.
        """
        if self.connection and self.autocommit and _has_ended(self.connection):
            self.close()


def _has_ended(connection: Connection) -> bool:
    """Return whether the server has ended a connection.

    A healthy idle connection has nothing to read, so the usual case needs no round trip.
    """
    if connection.closed:
        return True
    with getattr(selectors, "PollSelector", selectors.SelectSelector)() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        if not selector.select(0):
            return False
    try:
        connection.execute("")
    except psycopg.Error:
        connection.close()
    return connection.closed
