"""Keeps the running home's state, such as logins and live sessions, through a restore.

This is plain SQL, because neither file is the one that Django has open.
"""

import sqlite3

from aisquare_site.transfer.backups import access
from aisquare_site.transfer.backups.tables import copy_rows, delete_orphans

# Jobs and logins are signed with one home's key, and django-q2 would run what its tables name.
NEVER_RESTORED = (
    *("django_q_ormq", "django_q_task", "django_q_schedule", "django_session"),
    *("memory_loginlink", "memory_receipt"),
)
KEPT = ("django_session", "django_q_schedule")


def clear(new: sqlite3.Connection) -> None:
    """Delete the rows of a backup that must never be restored."""
    with new:
        for table in NEVER_RESTORED:
            new.execute(f"DELETE FROM {table}")
        # Snapshot files are not in a backup, so have the worker write them again.
        new.execute("UPDATE snapshots_snapshot SET in_doubt = 1")


def carry(old: sqlite3.Connection, new: sqlite3.Connection) -> None:
    """Copy the live state from `old` into `new`. Both must have the same schema."""
    with new:
        access.carry(old, new)
        for table in KEPT:
            new.execute(f"DELETE FROM {table}")
            copy_rows(old, new, table)
        # A running session keeps its role and its waiter, and hears of the very next event.
        copy_rows(old, new, "bus_session", "ended_at IS NULL")
        delete_orphans(new, (*KEPT, "bus_session"))
        new.execute(
            "UPDATE bus_session"
            " SET cursor = min(cursor, last_seq), inbox_cursor = min(inbox_cursor, last_seq)"
            " FROM bus_bus WHERE bus_bus.project_id = bus_id"
        )
        # Never reuse a primary key, or a write in progress could land on another row.
        for name, last in old.execute("SELECT name, seq FROM sqlite_sequence"):
            raised = "UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?"
            if not new.execute(raised, (last, name)).rowcount:
                new.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (name, last))
