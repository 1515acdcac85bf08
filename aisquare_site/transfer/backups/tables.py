"""Copies rows between two SQLite files that have the same schema."""

import sqlite3
from collections.abc import Iterable


def copy_rows(
    old: sqlite3.Connection,
    new: sqlite3.Connection,
    table: str,
    where: str = "1",
    *,
    renumbered: bool = False,
) -> None:
    """Copy rows, replacing those with the same key. With `renumbered`, give them new keys."""
    rows = old.execute(f"SELECT * FROM {table} WHERE {where}")
    names = [column[0] for column in rows.description]
    kept = [at for at, name in enumerate(names) if not (renumbered and name == "id")]
    columns, slots = ", ".join(f'"{names[at]}"' for at in kept), ", ".join("?" * len(kept))
    values = ([row[at] for at in kept] for row in rows)
    new.executemany(f"REPLACE INTO {table} ({columns}) VALUES ({slots})", values)


def delete_orphans(store: sqlite3.Connection, tables: Iterable[str]) -> None:
    """Delete the rows of these tables whose foreign keys point to nothing."""
    for table in tables:
        orphans = store.execute(f"SELECT rowid FROM pragma_foreign_key_check('{table}')")
        store.executemany(f"DELETE FROM {table} WHERE rowid = ?", orphans.fetchall())
