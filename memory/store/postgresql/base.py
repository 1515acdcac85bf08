"""Django's PostgreSQL backend, made to hold what SQLite holds and to outlast a restart."""

import json
import selectors
from typing import Any

import psycopg
from django.db.backends.postgresql import base, operations
from psycopg.types.string import StrDumperUnknown

from memory.store.postgresql.address import Connection
from memory.store.postgresql.schema import SchemaEditor

# For each server process. One thread runs Python at a time, so more would only hold locks longer.
POOL = {
    "min_size": 2,
    "max_size": 8,
    # Requests wait out a short restart.
    "timeout": 15,
    # Left to itself the pool tries ever less often, and would stay away after PostgreSQL is back.
    "reconnect_timeout": 1,
    "reconnect_failed": lambda pool: pool.check(),
}


class Operations(operations.DatabaseOperations):
    integer_field_ranges = operations.DatabaseOperations.integer_field_ranges | {
        "IntegerField": (-(2**63), 2**63 - 1),
        "PositiveIntegerField": (0, 2**63 - 1),
    }

    def lookup_cast(self, lookup_type: str, internal_type: Any = None) -> str:
        """Columns are collated as C, which knows no case beyond ASCII. What they meet is not."""
        cast = super().lookup_cast(lookup_type, internal_type)
        return 'UPPER(%s::text COLLATE "default")' if cast.startswith("UPPER(") else cast

    def adapt_integerfield_value(self, value: Any, internal_type: Any) -> Any:
        return value

    def adapt_json_value(self, value: Any, encoder: Any) -> str:
        return json.dumps(value, cls=encoder)


class TextDumper(StrDumperUnknown):
    """PostgreSQL's text has no NUL. Intake strips them; this is for lookups and outside names."""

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
    # See `transactions.wait_for_lock`. It holds for later connections too.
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
        """Django asks before each query, but checks only once a request, and commands have none."""
        if self.connection and self.autocommit and _has_ended(self.connection):
            self.close()


def _has_ended(connection: Connection) -> bool:
    """It costs no round trip while all is well: an idle connection then has nothing to read."""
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
