"""Restores a backup: checks and migrates a copy, then writes it into the store in one commit.

The store's file is written in place, so a process that has it open just sees one more commit.
"""

import os
import secrets
import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from django.db import DatabaseError

from aisquare_site.transfer.backups import (
    access,
    archive,
    creation,
    departures,
    home_state,
    postgresql,
)
from memory.access.actors import Actor
from memory.background import SWITCH, runfiles, wake_worker
from memory.core import caller, paths, storevars
from memory.core.errors import AisquareError
from memory.core.system import locks
from memory.search import indexes
from memory.store import copies, failures, journal, location, restores, schema
from memory.store.overrides import in_home_of

# Longer than a job may run.
JOB_WAIT_S = 130
LOCK_WAIT_S = 20
# Far fewer than the smallest store has, so that the first step is never the last.
PAGES_AT_A_TIME = 16


@dataclass
class RestoreResult:
    path: Path
    created_at: str | None
    migrated: bool
    counts: dict[str, int]
    # The copy of the store that was replaced.
    previous: Path | None = None
    notes: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "counts"}
        return fields | self.counts


def restore(actor: Actor, file: Path) -> RestoreResult:
    """Replace the store and the settings with a backup, and keep a copy of the old ones."""
    actor.require_person("restore a backup")
    if not file.is_file():
        message = f"There is no file {file}. See `aisquare backup list`."
        raise AisquareError("file_not_found", message, str(file))
    paths.private_folder(paths.home())
    _migrate_live_file()
    with locks.file_lock(schema.lock_file(), schema.MIGRATION_WAIT_S):
        restores.settle()
        try:
            staged = paths.private_folder(paths.restoring()) / archive.STORE
            done = _stage(file, staged)
            # A job that had read the old store would write its result into the new one.
            with runfiles.holding(runfiles.TURN, JOB_WAIT_S):
                if location.url():
                    done.previous = postgresql.install(staged)
                else:
                    _install(staged, done)
        finally:
            restores.settle()
    copies.note(file.resolve())
    wake_worker()
    return done


def _migrate_live_file() -> None:
    """Migrate the SQLite store that is about to be replaced, if that is possible.

    Its keys and live sessions can be carried over only when it has the current schema.
    """
    if not location.url() and paths.database().exists():
        with suppress(AisquareError, *failures.STORE_ERRORS):
            if not schema.is_current() and _is_undamaged():
                schema.migrate()


def _stage(file: Path, staged: Path) -> RestoreResult:
    """Unpack, check and migrate the backup into the file `staged`."""
    manifest = archive.unpack(file, staged.parent)
    staged.chmod(0o600)
    try:
        copies.check(staged)
        found = archive.described(staged)
        if not (migrations := set(found["migrations"])):
            raise archive.refusal(file, "is not an aisquare store. `aisquare import` may read it")
        if migrations - schema.shipped():
            raise archive.too_new(file)
        _migrate(staged)
        with closing(sqlite3.connect(staged)) as new:
            home_state.clear(new)
            generation = secrets.randbits(31)
            copies.set_generation(new, generation)
    except (sqlite3.DatabaseError, DatabaseError) as problem:
        if "disk is full" in str(problem):
            raise
        raise archive.refusal(file, f"holds a damaged store ({problem}). Name another") from None
    if manifest:
        restores.announce(generation)
    made_at = str(manifest.get("created_at")) if manifest else None
    return RestoreResult(
        file, made_at, migrations != schema.shipped(), creation.counts(found["rows"])
    )


def _migrate(staged: Path) -> None:
    """Migrate the staged backup, with its folder standing in as the home."""
    who = caller.current()
    env = {**who.env, "AISQUARE_HOME": str(staged.parent), storevars.URL: "", SWITCH: "0"}
    is_for_sqlite, departed = not location.url(), departures.read()
    with in_home_of(replace(who, env=env, state=caller.CallState())):
        schema.migrate()
        # A backup of PostgreSQL has no index.
        if is_for_sqlite and not indexes.of_entries().size():
            indexes.rebuild()
        departures.repeat(departed)


def _install(staged: Path, done: RestoreResult) -> None:
    if not paths.database().exists():
        done.previous = _copy_raw_files()
        _replace_file(staged)
    elif _is_undamaged():
        _write_over(staged, lambda new: _back_up_and_carry_over(new, done))
    else:
        done.previous = _copy_raw_files()
        done.notes.append("The store that it replaced was damaged.")
        try:
            _write_over(staged, _salvage_rights)
        except sqlite3.DatabaseError:
            _replace_file(staged)
            done.notes.append("If `aisquare serve` or a worker was running, start it anew.")


def _is_undamaged() -> bool:
    try:
        copies.check(paths.database())
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        return False
    return True


def _back_up_and_carry_over(new: sqlite3.Connection, done: RestoreResult) -> None:
    done.previous = creation.back_up(stem="before-restore").path
    with closing(sqlite3.connect(paths.database())) as old:
        if schema.applied(old) == schema.shipped():
            home_state.carry(old, new)


def _salvage_rights(new: sqlite3.Connection) -> None:
    """Copy the access rights out of a damaged store, if their few pages are readable."""
    with (
        suppress(sqlite3.DatabaseError, ValueError),
        closing(sqlite3.connect(paths.database())) as old,
        new,
    ):
        access.carry(old, new)


def _write_over(staged: Path, once_locked: Callable[[sqlite3.Connection], None]) -> None:
    """Copy the staged file over the live store, and call `once_locked` when the lock is held.

    SQLite holds the write lock from the first step of the copy until the commit, so no other write
    comes between `once_locked` and the restore. Changes that it makes through the connection that
    it is given are copied too.
    """
    deadline, is_locked = time.monotonic() + LOCK_WAIT_S, False

    def after_step(status: int, *_: int) -> None:
        nonlocal is_locked
        if status == sqlite3.SQLITE_OK and not is_locked:
            is_locked = True
            once_locked(new)
        elif not is_locked and time.monotonic() > deadline:
            raise TimeoutError

    with (
        closing(sqlite3.connect(staged)) as new,
        closing(sqlite3.connect(paths.database(), timeout=LOCK_WAIT_S)) as live,
    ):
        if not paths.database().stat().st_size:
            journal.start(live)
        if not journal.uses_log(live):
            # Without the log, the copy's lock would keep `once_locked` from reading. This one
            # stops only writers, and the locking mode keeps it until the copy is done.
            live.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN IMMEDIATE; ROLLBACK")
            after_step(sqlite3.SQLITE_OK)
        new.backup(live, pages=PAGES_AT_A_TIME, progress=after_step)


def _copy_raw_files() -> Path | None:
    """Copy the store's files and the settings as they are, when no proper backup can be made."""
    files = restores.settings_in(paths.home())
    files |= {file.name: file for file in paths.home().glob(f"{archive.STORE}*")}
    if not files:
        return None
    folder = creation.unused_name(paths.backups(), "before-restore", "")
    for name, file in files.items():
        paths.private_folder((folder / name).parent)
        shutil.copy(file, folder / name)
    return folder


def _replace_file(staged: Path) -> None:
    """Replace the store's file. Its log goes first, or SQLite would replay that into it."""
    for suffix in ("-wal", "-shm", "-journal"):
        Path(f"{paths.database()}{suffix}").unlink(missing_ok=True)
    paths.home().chmod(0o700)
    with closing(sqlite3.connect(staged)) as new:
        journal.start(new)
    os.replace(staged, paths.database())
