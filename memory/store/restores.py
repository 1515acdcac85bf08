"""Installs the settings of a restored backup, even if the restore is killed after its commit.

The settings wait in a folder, with the generation number of the store that they belong to. The next
process to find that folder installs them if the store has that generation, and else deletes them.
"""

import re
import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

from memory.core import paths, textfiles
from memory.core.system import locks
from memory.store import copies, failures, location, schema

GENERATION = "generation"
SETTINGS = re.compile(r"config\.toml|profiles/[\w.-]{1,100}\.toml|switched-project|board-theme")


def settings_in(home: Path) -> dict[str, Path]:
    """Return the settings files in a home, keyed by their names in a backup."""
    files = (file for pattern in ("*", "profiles/*") for file in home.glob(pattern))
    named = {file.relative_to(home).as_posix(): file for file in sorted(files)}
    return {
        name: file for name, file in named.items() if SETTINGS.fullmatch(name) if file.is_file()
    }


def announce(generation: int) -> None:
    """Record which generation of the store the waiting settings belong to."""
    textfiles.write_atomic(paths.restoring() / GENERATION, str(generation).encode())


def settle() -> None:
    """Install or delete the waiting settings. Call while holding the schema's lock."""
    marker = paths.restoring() / GENERATION
    if marker.exists() and marker.read_text("utf-8") == _generation_in_place():
        _put_in_place(settings_in(paths.restoring()))
    marker.unlink(missing_ok=True)
    shutil.rmtree(paths.restoring(), ignore_errors=True)


def settle_if_abandoned() -> None:
    """Call `settle`, unless a restore is still running."""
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
        for name, file in settings_in(home).items():
            if name not in settings:
                file.unlink()
