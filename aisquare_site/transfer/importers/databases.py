"""Reads another tool's SQLite file, without creating a file beside it or missing a row."""

import shutil
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from aisquare_site.transfer.importers.base import ImportRun
from aisquare_site.transfer.importers.rows import SourceRow
from memory.core import limits
from memory.core.errors import AisquareError

MAGIC = b"SQLite format 3\0"
# The offset in the header of the format version, which is 2 for a file with a write-ahead log.
VERSION_AT = 18
ATTEMPTS = 5

Found = TypeVar("Found")
Tables = dict[str, list[SourceRow]]


def find(run: ImportRun, table: str, *names: str) -> Path | None:
    """Return the database that has `table`: the given path, or one of the files `names` in it."""
    for file in [run.path / name for name in names] if run.path.is_dir() else [run.path]:
        if (
            file.is_file()
            and _header(file).startswith(MAGIC)
            and table in _read_with(file, _table_names)
        ):
            return file
    return None


def read(run: ImportRun, tables: list[str], *names: str) -> Tables:
    """Return the rows of these tables as of one moment. Only the first table must exist."""
    if not (file := find(run, tables[0], *names)):
        message = f"there is no SQLite database with a table `{tables[0]}`."
        raise AisquareError("invalid_file", message)

    def rows(database: sqlite3.Connection) -> Tables:
        present = _table_names(database)
        return defaultdict(
            list, {name: _rows(database, name) for name in tables if name in present}
        )

    return _read_with(file, rows)


def _table_names(database: sqlite3.Connection) -> set[str]:
    found = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name for (name,) in found}


def _rows(database: sqlite3.Connection, table: str) -> list[SourceRow]:
    if database.execute(f'SELECT count(*) FROM "{table}"').fetchone()[0] > limits.ROWS:
        raise AisquareError("invalid_file", f"`{table}` has more than {limits.ROWS:,} rows.")
    cursor = database.execute(f'SELECT * FROM "{table}"')
    columns = [column[0] for column in cursor.description]
    return [SourceRow(dict(zip(columns, values, strict=True))) for values in cursor]


def _read_with(file: Path, reader: Callable[[sqlite3.Connection], Found]) -> Found:
    """Run `reader` on the database without changing any file.

    Even a read-only connection creates `-wal` and `-shm` files, so how the database is opened
    depends on which of those exist.
    """
    file, cause = file.resolve(), "it keeps changing"
    for attempt in range(ATTEMPTS):
        before = _state(file)
        try:
            if "-shm" in before and "-wal" in before and not attempt:
                return _query(file, "mode=ro&readonly_shm=1", reader)
            if len(before) > 1:
                answer = _query_copy(file, list(before), reader)
            else:
                has_log = _header(file)[VERSION_AT:] == b"\2"
                answer = _query(file, "immutable=1" if has_log else "mode=ro", reader)
            if _state(file) == before:
                return answer
        except (sqlite3.Error, FileNotFoundError, UnicodeError) as problem:
            cause = str(problem)
    message = f"{file} is damaged or in use ({cause}). Stop its tool, or restore a backup."
    raise AisquareError("invalid_file", message)


def _query(file: Path, options: str, reader: Callable[[sqlite3.Connection], Found]) -> Found:
    with closing(sqlite3.connect(f"{file.as_uri()}?{options}", uri=True, timeout=1)) as database:
        database.text_factory = lambda data: data.decode(errors="replace")
        database.execute("PRAGMA trusted_schema = OFF")
        database.execute("BEGIN")
        return reader(database)


def _query_copy(
    file: Path, endings: list[str], reader: Callable[[sqlite3.Connection], Found]
) -> Found:
    """Query a temporary copy, because replaying a leftover log or journal writes to the file."""
    with tempfile.TemporaryDirectory(prefix="aisquare-import-") as folder:
        for ending in set(endings) - {"-shm"}:
            shutil.copyfile(f"{file}{ending}", Path(folder, f"copy{ending}"))
        return _query(Path(folder, "copy"), "mode=rw", reader)


def _state(file: Path) -> dict[str, tuple[int, int]]:
    state = {}
    for ending in ("", "-wal", "-shm", "-journal"):
        try:
            facts = Path(f"{file}{ending}").stat()
        except FileNotFoundError:
            continue
        state[ending] = facts.st_size, facts.st_mtime_ns
    return state


def _header(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(VERSION_AT + 1)
