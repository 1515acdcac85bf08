"""Creates a backup. It only reads the store, so no agent has to wait for it."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aisquare_site.transfer.backups import archive
from memory.core import paths, textfiles
from memory.core.errors import AisquareError
from memory.core.system import locks
from memory.store import copies, location, restores, schema

WAIT_S = 300


@dataclass(frozen=True)
class BackupFile:
    """A backup that has been written, with its manifest."""

    path: Path
    manifest: archive.Manifest

    def as_json(self) -> dict[str, Any]:
        return {
            "path": str(self.path),
            "bytes": self.path.stat().st_size,
            "created_at": self.manifest["created_at"],
            "files": list(self.manifest["sha256"]),
            **counts(self.manifest["store"]["rows"]),
        }


def counts(rows: dict[str, int]) -> dict[str, int]:
    tables = {"entries": "memory_entry", "projects": "memory_project", "tasks": "bus_task"}
    return {name: rows.get(table, 0) for name, table in tables.items()}


def back_up(
    target: Path | None = None, *, force: bool = False, stem: str = "aisquare"
) -> BackupFile:
    """Write a backup to `target`, a file or a folder. The store is not migrated first."""
    if not schema.is_made():
        place = location.name() if location.url() else paths.home()
        message = f"There is no store in {place} to back up. Run `aisquare init`."
        raise AisquareError("not_found", message)
    with _workroom() as room:
        file = _checked(target or paths.backups(), stem, force)
        store = room / archive.STORE
        copies.take(store)
        copies.check(store)
        # Record the path before writing, so that a purge finds the file even if we are killed.
        copies.note(file)
        with textfiles.replacing(file) as out:
            return BackupFile(file, archive.pack(out, store, restores.settings_in(paths.home())))


def unused_name(folder: Path, stem: str, suffix: str) -> Path:
    stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime())
    file, number = folder / f"{stem}-{stamp}{suffix}", 1
    while os.path.lexists(file):
        number += 1
        file = folder / f"{stem}-{stamp}-{number}{suffix}"
    return file


@contextmanager
def _workroom() -> Iterator[Path]:
    """Yield an empty working folder under a lock, removing what a killed backup left in it."""
    room = paths.backups() / "making"
    with locks.file_lock(paths.private_folder(paths.backups()) / "making.lock", WAIT_S):
        shutil.rmtree(room, ignore_errors=True)
        try:
            yield paths.private_folder(room)
        finally:
            shutil.rmtree(room, ignore_errors=True)


def _checked(target: Path, stem: str, force: bool) -> Path:
    file = Path(os.path.realpath(target))
    if file.is_dir():
        file = unused_name(file, stem, ".zip")
    if file.is_relative_to(paths.home().resolve()) and file.parent != paths.backups().resolve():
        fault = f"is among aisquare's own files. Name a file elsewhere, or in {paths.backups()}"
    elif not (file.parent.is_dir() and os.access(file.parent, os.W_OK)):
        fault = "is not in a folder that you can write to. Create the folder, or name another"
    elif file.exists() and not file.is_file():
        fault = "is not an ordinary file. Name one"
    elif file.exists() and not (force or archive.is_ours(file)):
        fault = "exists and is not a backup. Name another file, or replace it with --force"
    else:
        return file
    raise archive.refusal(target, fault)
