"""Takes and checks copies of the store, and keeps a list of where they are."""

import json
import os
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from memory.core import paths
from memory.store import location

if TYPE_CHECKING:
    from memory.store.location import Connection


def take(target: Path) -> None:
    """Write a consistent copy of the store to a private SQLite file, even while others write."""
    target.unlink(missing_ok=True)
    target.touch(0o600)
    if location.url():
        from memory.store import creation  # Loads the migration machinery.
        from memory.store.postgresql import dumps  # Loads psycopg.

        dumps.dump(target, creation.create_at)
        return
    with location.connected() as database, closing(sqlite3.connect(target)) as copy:
        database.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")


def check(file: Path) -> None:
    """Raise if a SQLite file fails its integrity check."""
    with closing(sqlite3.connect(file, timeout=20)) as database:
        if (verdict := database.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(f"malformed: {verdict}")


def generation(database: "Connection") -> int:
    """Return a number that changes with every restore. Key caches of rows by it."""
    if not isinstance(database, sqlite3.Connection):
        from memory.store.postgresql import metadata  # Loads psycopg.

        return metadata.generation(database)
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def set_generation(database: "Connection", number: int) -> None:
    if isinstance(database, sqlite3.Connection):
        database.execute(f"PRAGMA user_version = {number:d}")
    else:
        from memory.store.postgresql import metadata  # Loads psycopg.

        metadata.set_generation(database, number)


def note(file: Path) -> None:
    """Add a backup file to the list of known copies."""
    paths.private_folder(paths.backups())
    with open(os.open(_list(), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb") as out:
        out.write(json.dumps([str(file), datetime.now(UTC).isoformat()]).encode() + b"\n")


def present() -> list[Path]:
    """Return the copies that exist, in the backups folder or in the list, oldest first."""
    patterns = ("*.zip", "*.sqlite3", "before-restore-*/*.sqlite3", "before-restore-*/*-wal")
    own = (file.resolve() for pattern in patterns for file in paths.backups().glob(pattern))
    return sorted(filter(os.path.isfile, {*own, *_noted()}), key=os.path.getmtime)


def away(since: datetime) -> list[Path]:
    """Return the listed copies written after `since` that have been moved or unplugged."""
    own = paths.backups().resolve()
    later = (file for file, at in _noted().items() if at >= since and file.parent != own)
    return [file for file in later if not os.path.isfile(file)]


def _noted() -> dict[Path, datetime]:
    noted = {}
    with suppress(OSError):
        for line in _list().read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                file, at = json.loads(line)
                noted[Path(file)] = datetime.fromisoformat(at)
    return noted


def _list() -> Path:
    return paths.backups() / "known.jsonl"
