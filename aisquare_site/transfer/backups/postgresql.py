"""Loads a checked and migrated backup into PostgreSQL, in one transaction."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

from aisquare_site.transfer.backups import archive, creation, home_state
from bus import locking
from bus.models import Bus
from memory.accounts.models import ApiKey
from memory.models import Project
from memory.search import indexes
from memory.store import copies, schema
from memory.store.transactions import driver, writing


def install(staged: Path) -> Path | None:
    """Replace every row. Return the backup of the old store, or None if that was never used."""
    # Imported here because psycopg is installed only for PostgreSQL.
    from memory.store.postgresql import dumps

    schema.migrate()
    with writing(), closing(sqlite3.connect(staged)) as new:
        # Wait for claims in progress, which would deadlock with the table locks.
        for bus_id in Bus.objects.values_list("pk", flat=True):
            locking.lock_bus(bus_id)
        dumps.keep_writers_out()
        previous = None
        if Project.objects.exists() or ApiKey.objects.exists() or indexes.of_entries().size():
            previous = creation.back_up(stem="before-restore").path
            _carry(previous, new, staged.parent / "previous")
        dumps.load(new)
        indexes.rebuild()
        copies.set_generation(driver(), copies.generation(new))
    return previous


def _carry(previous: Path, new: sqlite3.Connection, folder: Path) -> None:
    with zipfile.ZipFile(previous) as backup:
        store = backup.extract(archive.STORE, folder)
    with closing(sqlite3.connect(store)) as old:
        home_state.carry(old, new)
