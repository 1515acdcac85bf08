"""The settings of a restore, which follow the store's commit even if the restore is killed.

They wait in a folder, beside the generation of the store that they belong to. Whoever finds that
folder abandoned puts them in place if the store has that generation, and else throws them away.
"""

import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

from aisquare_site.transfer.backups import archive
from memory.core import paths, textfiles
from memory.core.system import locks
from memory.store import copies, failures, location, schema

GENERATION = "generation"


def announce(generation: int) -> None:
    textfiles.write_atomic(paths.restoring() / GENERATION, str(generation).encode())


def settle() -> None:
    """Call while holding the schema's lock."""
    marker = paths.restoring() / GENERATION
    if marker.exists() and marker.read_text("utf-8") == _generation_in_place():
        _put_in_place(archive.settings_in(paths.restoring()))
    marker.unlink(missing_ok=True)
    shutil.rmtree(paths.restoring(), ignore_errors=True)


def settle_if_abandoned() -> None:
    with suppress(*failures.STORE_ERRORS), locks.file_lock(schema.lock_file(), wait=0):
        settle()


def _generation_in_place() -> str:
    if not location.exists():
        return ""
    try:
        with location.connected() as live:
            return str(copies.generation(live))
    except sqlite3.DatabaseError:
        return ""


def _put_in_place(settings: dict[str, Path]) -> None:
    home = paths.home()
    with locks.file_lock(home / "config.lock", wait=10):
        for name, file in settings.items():
            paths.private_folder((home / name).parent)
            textfiles.write_atomic(home / name, file.read_bytes())
        for name, file in archive.settings_in(home).items():
            if name not in settings:
                file.unlink()
