"""What belongs to the running home rather than to a backup, and so lasts through a restore.

This is plain SQL, because neither file is the one that Django has open.
"""

import sqlite3

# Jobs and logins are signed with one home's key, and django-q2 would run what its tables name.
NEVER_RESTORED = (
    *("django_q_ormq", "django_q_task", "django_q_schedule", "django_session"),
    *("memory_loginlink", "memory_receipt"),
)
# A revoked key must not come back, and whoever is connected must not be locked out.
KEPT = ("memory_apikey", "django_session", "django_q_schedule")


def clear(new: sqlite3.Connection) -> None:
    with new:
        for table in NEVER_RESTORED:
            new.execute(f"DELETE FROM {table}")
        # Their files are not in a backup, so the worker is to write them again.
        new.execute("UPDATE snapshots_snapshot SET in_doubt = 1")


def carry(old: sqlite3.Connection, new: sqlite3.Connection) -> None:
    """Both have the same schema."""
    with new:
        for table in KEPT:
            new.execute(f"DELETE FROM {table}")
            _copy(old, new, table)
        # A running session keeps its role and its waiter, and hears of the very next event.
        _copy(old, new, "bus_session", "ended_at IS NULL")
        for table in (*KEPT, "bus_session"):
            orphans = new.execute(f"SELECT rowid FROM pragma_foreign_key_check('{table}')")
            new.executemany(f"DELETE FROM {table} WHERE rowid = ?", orphans.fetchall())
        new.execute(
            "UPDATE bus_session"
            " SET cursor = min(cursor, last_seq), inbox_cursor = min(inbox_cursor, last_seq)"
            " FROM bus_bus WHERE bus_bus.project_id = bus_id"
        )
        # No key is given out twice, or a write that was under way could land on another row.
        for name, last in old.execute("SELECT name, seq FROM sqlite_sequence"):
            raised = "UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?"
            if not new.execute(raised, (last, name)).rowcount:
                new.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (name, last))


def _copy(old: sqlite3.Connection, new: sqlite3.Connection, table: str, where: str = "1") -> None:
    rows = old.execute(f"SELECT * FROM {table} WHERE {where}")
    columns = [f'"{column[0]}"' for column in rows.description]
    slots = ", ".join("?" * len(columns))
    new.executemany(f"REPLACE INTO {table} ({', '.join(columns)}) VALUES ({slots})", rows)
