"""Caches what was read from each file, for all the checkouts of a project.

It is a SQLite file of its own, not part of the store: it is large, can be made again, and must
neither hold the store's write lock nor swell its backups.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from memory.core import caller, config, paths
from memory.core.errors import AisquareError
from memory.core.system import locks
from snapshots.files.digests import FileDigest
from snapshots.models.snapshots import project_folder
from snapshots.symbols import Symbol, missing_grammars

# Raise it when the tables change, or what is read from a file, or what redaction finds.
FORMAT = 2
LOCK_WAIT_S = 120
TABLES = """
CREATE TABLE digest (
    key TEXT NOT NULL UNIQUE, path TEXT, left_out TEXT, language TEXT, chars INT, tokens INT,
    outline_tokens INT, names TEXT, symbols TEXT, words TEXT, outline BLOB, block BLOB
);
CREATE TABLE file (
    checkout BLOB, name BLOB, stamp TEXT, key TEXT, PRIMARY KEY (checkout, name)
) WITHOUT ROWID;
"""
# CROSS keeps this order of the tables, in which the rows need no sorting.
_JOINED = "FROM file CROSS JOIN digest USING (key) WHERE checkout = ?"


def edition() -> int:
    """Return the cache's version, which changes with `FORMAT`, redaction and the grammars."""
    level = config.REDACTION_LEVELS.index(config.get("redaction.level"))
    return len(missing_grammars()) * 10_000 + FORMAT * 10 + level


class FileCache:
    """A project's cache, limited to the files of one checkout."""

    def __init__(self, database: sqlite3.Connection, top: Path) -> None:
        self.database, self.top, self.checkout = database, top, os.fsencode(top)

    def stamps(self) -> dict[str, tuple[str, str]]:
        """Return each known file's stamp and the key of its digest, by its name."""
        rows = self.database.execute(
            "SELECT name, stamp, key FROM file WHERE checkout = ?", [self.checkout]
        )
        return {os.fsdecode(name): (stamp, key) for name, stamp, key in rows}

    def has(self, key: str) -> bool:
        return bool(self.database.execute("SELECT 1 FROM digest WHERE key = ?", [key]).fetchone())

    def add(self, digest: FileDigest) -> None:
        values = list(vars(digest).values())
        self.database.execute(f"INSERT INTO digest VALUES ({','.join('?' * len(values))})", values)

    def note(self, name: str, stamp: str, key: str) -> None:
        """Record that a file with this stamp has the digest `key`."""
        row = (self.checkout, os.fsencode(name), stamp, key)
        self.database.execute("REPLACE INTO file VALUES (?, ?, ?, ?)", row)

    def forget(self, names: Iterable[str]) -> None:
        """Drop these files, the checkouts that have gone, and the digests that only they used."""
        run = self.database.execute
        rows = ((self.checkout, os.fsencode(name)) for name in names)
        self.database.executemany("DELETE FROM file WHERE checkout = ? AND name = ?", rows)
        for (checkout,) in run("SELECT DISTINCT checkout FROM file").fetchall():
            if not os.path.isdir(checkout):
                run("DELETE FROM file WHERE checkout = ?", [checkout])
        run("DELETE FROM digest WHERE key IN (SELECT key FROM digest EXCEPT SELECT key FROM file)")

    def commit(self) -> None:
        self.database.commit()

    def rows(self, columns: str, where: str = "1", *values: str) -> Iterator[Any]:
        """Yield these columns for each file that is not left out, in the order of their paths."""
        query = f"SELECT {columns} {_JOINED} AND left_out = '' AND {where} ORDER BY name"
        return self.database.execute(query, [self.checkout, *values])

    def lines(self, path: str) -> list[str]:
        """Return a file's redacted lines."""
        blocks = self.rows("block", "name = CAST(? AS BLOB)", path)
        return [line for (block,) in blocks for line in block.decode().split("\n")[1:-1]]

    def left_out(self) -> dict[str, int]:
        """Return how many files are left out for each reason."""
        query = f"SELECT left_out, count(*) {_JOINED} AND left_out != '' GROUP BY left_out"
        return dict(self.database.execute(query, [self.checkout]))


def symbols_from(stored: str) -> list[Symbol]:
    return list(map(Symbol._make, json.loads(stored)))


def file_of(project_id: str) -> Path:
    return project_folder(project_id) / "cache/files.sqlite3"


@contextmanager
def opened(project_id: str, top: Path) -> Iterator[FileCache]:
    """Lock and open a project's cache. Only the lock's holder may write the project's snapshot."""
    file = file_of(project_id)
    folder, wait = (
        paths.private_folder(file.parent),
        0 if caller.current().in_resident else LOCK_WAIT_S,
    )
    with ExitStack() as held:
        try:
            held.enter_context(locks.file_lock(folder / "lock", wait))
        except TimeoutError:
            message = "Another process is still reading this project's files. Try again soon."
            raise AisquareError("store_busy", message) from None
        try:
            yield FileCache(held.enter_context(closing(_connect(file))), top)
        except sqlite3.DatabaseError as problem:
            if not _is_damage(problem):
                raise
            file.unlink()
            message = "The cache of this project's files was damaged and is removed. Try again."
            raise AisquareError("store_busy", message) from None


def _connect(file: Path) -> sqlite3.Connection:
    is_new = _edition_of(file) != edition()
    if is_new:
        for stale in (file, file.with_name(f"{file.name}-journal")):
            stale.unlink(missing_ok=True)
        file.touch(0o600)
    database = sqlite3.connect(file)
    # Without secure_delete, the text of a file that is now ignored would stay in free pages.
    database.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL")
    if is_new:
        database.executescript(f"BEGIN; {TABLES} PRAGMA user_version = {edition()}; COMMIT")
    return database


def _edition_of(file: Path) -> int:
    if not file.exists():
        return 0
    try:
        with closing(sqlite3.connect(file)) as database:
            return int(database.execute("PRAGMA user_version").fetchone()[0])
    except sqlite3.DatabaseError:
        return 0


def _is_damage(problem: sqlite3.DatabaseError) -> bool:
    return problem.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
