"""Copies every row between PostgreSQL and a SQLite file, which is the form of every backup.

The search index is left out, and is made anew from the rows.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, timedelta
from pathlib import Path
from typing import Any

from django.db import connection

from memory.store.postgresql import address, metadata
from memory.store.postgresql.address import Connection

INDEXES = ("memory_search", "memory_log", "memory_turn_search")
MICROSECOND = timedelta(microseconds=1)
# As Django writes these types to SQLite. PostgreSQL reads all but a duration back as they are.
TO_SQLITE: dict[str, Callable[[Any], Any]] = {
    "timestamp with time zone": lambda at: str(at.astimezone(UTC).replace(tzinfo=None)),
    "interval": lambda length: length // MICROSECOND,
    "date": str,
    "uuid": lambda uid: uid.hex,
    "inet": str,
}


def dump(target: Path, make_tables: Callable[[Path, set[tuple[str, str]]], None]) -> None:
    """Copy every row into an empty file. `make_tables` is given it and the applied migrations."""
    with address.connected() as database, database.transaction():
        database.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        database.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        make_tables(target, metadata.migrations(database))
        with closing(sqlite3.connect(target)) as copy, copy:
            for table, columns in _shared_tables(database, copy).items():
                _dump_table(database, copy, table, columns)


def load(copy: sqlite3.Connection) -> None:
    """Replace every row with those of `copy`, which must have the same schema.

    Call it inside a write, after `keep_writers_out`. It avoids TRUNCATE, so that readers see the
    old rows until the commit.
    """
    database: Connection = connection.connection
    with address.as_django_errors():
        for table, columns in _shared_tables(database, copy).items():
            database.execute(f'DELETE FROM "{table}"')
            _load_table(database, copy, table, columns)
            # Without this, the key checks at the commit are planned for an empty table and take
            # minutes.
            database.execute(f'ANALYZE "{table}"')


def keep_writers_out() -> None:
    """Lock every table against other writers until the commit. Readers go on."""
    tables = connection.introspection.django_table_names(only_existing=True)
    with connection.cursor() as cursor:
        # This transaction then idles while another connection backs the store up.
        cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        cursor.execute(f"LOCK TABLE {_listed(sorted(tables))} IN EXCLUSIVE MODE")


def _shared_tables(database: Connection, copy: sqlite3.Connection) -> dict[str, dict[str, str]]:
    """Return the tables that both databases have, each with its columns' types."""
    names = [name for (name,) in copy.execute("SELECT name FROM sqlite_master WHERE type='table'")]
    rows = database.execute(
        "SELECT relname, attname, format_type(atttypid, NULL)"
        " FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid"
        " WHERE relname = ANY(%s) AND relkind = 'r' AND pg_table_is_visible(pg_class.oid)"
        " AND attnum > 0 AND NOT attisdropped ORDER BY relname, attnum",
        [[name for name in names if name not in (*INDEXES, metadata.TABLE)]],
    )
    tables: dict[str, dict[str, str]] = {}
    for table, column, kind in rows:
        tables.setdefault(table, {})[column] = kind
    return tables


def _dump_table(
    database: Connection, copy: sqlite3.Connection, table: str, columns: dict[str, str]
) -> None:
    makers = [TO_SQLITE.get(kind) for kind in columns.values()]
    copy.execute(f'DELETE FROM "{table}"')
    with database.cursor(name="dump") as rows:
        rows.itersize = 500
        rows.execute(f'SELECT {_listed(columns)} FROM "{table}"')
        copy.executemany(
            f'INSERT INTO "{table}" ({_listed(columns)}) VALUES ({",".join("?" * len(columns))})',
            (_converted(row, makers) for row in rows),
        )
    if sequence := _sequence_of(database, table, columns):
        copy.execute("DELETE FROM sqlite_sequence WHERE name = ?", [table])
        copy.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [table, sequence[1]])


def _load_table(
    database: Connection, copy: sqlite3.Connection, table: str, columns: dict[str, str]
) -> None:
    makers = [MICROSECOND.__mul__ if kind == "interval" else None for kind in columns.values()]
    with database.cursor().copy(f'COPY "{table}" ({_listed(columns)}) FROM STDIN') as out:
        for row in copy.execute(f'SELECT {_listed(columns)} FROM "{table}"'):
            out.write_row(_converted(row, makers))
    if sequence := _sequence_of(database, table, columns):
        # Never hand out a key twice, or a write that was under way could change the wrong row.
        given = copy.execute("SELECT seq FROM sqlite_sequence WHERE name = ?", [table]).fetchone()
        highest = copy.execute(f'SELECT max(id) FROM "{table}"').fetchone()[0] or 0
        if last := max(sequence[1], highest, *given or ()):
            database.execute("SELECT setval(%s, %s)", [sequence[0], last])


def _sequence_of(
    database: Connection, table: str, columns: dict[str, str]
) -> tuple[str, int] | None:
    """Return the name and last value of the sequence behind a table's `id`, if any."""
    if "id" not in columns:
        return None
    return database.execute(
        "SELECT name, coalesce(pg_sequence_last_value(name::regclass), 0)"
        " FROM pg_get_serial_sequence(%s, 'id') AS name WHERE name IS NOT NULL",
        [table],
    ).fetchone()


def _converted(row: Any, makers: list[Any]) -> list[Any]:
    pairs = zip(row, makers, strict=True)
    return [make(value) if make and value is not None else value for value, make in pairs]


def _listed(names: Any) -> str:
    return ", ".join(f'"{name}"' for name in names)
