"""Chooses SQLite's journal: the write-ahead log, or a rollback journal where that is unsafe.

The mode is kept in the file. Only a new store is given the log, so a host never takes back the
choice of a container that shares its home.
"""

import sqlite3
from contextlib import suppress

from memory.core import paths
from memory.core.system import filesystems


def start(database: sqlite3.Connection) -> None:
    """Put a new store in WAL mode, where that is safe."""
    if not filesystems.unsafe_for_wal(paths.home()):
        database.execute("PRAGMA journal_mode = WAL")


def leave_unsafe_log(database: sqlite3.Connection) -> None:
    """Take a store on a shared file system out of WAL mode, unless another process has it open."""
    if filesystems.unsafe_for_wal(paths.home()):
        with suppress(sqlite3.OperationalError):
            database.execute("PRAGMA journal_mode = DELETE")


def uses_log(database: sqlite3.Connection) -> bool:
    return bool(database.execute("PRAGMA journal_mode").fetchone()[0] == "wal")
