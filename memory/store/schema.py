"""Migrates the store when it is opened: under a lock, after a backup, in one transaction."""

import os
import sqlite3
import time
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from memory.core import caller, paths
from memory.core.errors import AisquareError
from memory.core.system import locks
from memory.store import copies, failures, journal, location

if TYPE_CHECKING:
    from memory.store.location import Connection

PACKAGES = ("memory", "bus", "snapshots", "aisquare_site")
MIGRATION_WAIT_S = 120
BACKUPS_KEPT = 3

Migration = tuple[str, str]


@cache
def migration_files() -> list[Path]:
    """Find the migrations of our apps, without loading Django.

    An app is a top-level package or a package just inside one, and its label is its folder's name.
    """
    tops = [Path(__file__).parents[2] / package for package in PACKAGES]
    apps = [*tops, *(child for top in tops for child in top.iterdir() if "." not in child.name)]
    return sorted(file for app in apps for file in app.glob("migrations/[0-9]*.py"))


@cache
def shipped() -> frozenset[Migration]:
    """Return the migrations of our apps that this installation has."""
    return frozenset((file.parents[1].name, file.stem) for file in migration_files())


@cache
def app_labels() -> frozenset[str]:
    """Return the labels of our apps that have tables."""
    return frozenset(label for label, _ in shipped())


def applied(database: "Connection") -> set[Migration]:
    """Return the migrations of our apps that the store has had."""
    if not isinstance(database, sqlite3.Connection):
        from memory.store.postgresql import metadata  # Loads psycopg.

        return {row for row in metadata.migrations(database) if row[0] in app_labels()}
    if not database.execute(
        "SELECT 1 FROM sqlite_master WHERE name = 'django_migrations'"
    ).fetchone():
        return set()
    rows, ours = database.execute("SELECT app, name FROM django_migrations"), app_labels()
    return {row for row in rows.fetchall() if row[0] in ours}


def is_made() -> bool:
    """Return whether the store has been created."""
    if not location.url():
        return paths.database().exists()
    with location.connected() as database:
        return bool(applied(database))


def is_current() -> bool:
    """Return whether the store has all our migrations. Raise if it has unknown ones.

    This runs before Django is set up, because migrating needs more of Django than commands do.
    """
    if not location.exists():
        return False
    with location.connected(wait=2) as database:
        if isinstance(database, sqlite3.Connection):
            journal.leave_unsafe_log(database)
        found = applied(database)
    _require_key()
    if found - shipped():
        raise AisquareError(
            "store_too_new",
            f"{location.name()} was written by a newer aisquare. Upgrade this installation.",
        )
    return found == shipped()


def ensure() -> None:
    """Create or migrate the store if needed. It checks once for each command."""
    state = caller.current().state
    if not state.store_is_current:
        if not is_current():
            migrate()
        state.store_is_current = True
    _require_key()


def _require_key() -> None:
    if location.url():
        from memory.store.postgresql import metadata  # Loads psycopg.

        if problem := metadata.key_problem():
            raise failures.explain(problem)


def lock_file() -> Path:
    """Return the file that is locked while the store is made, migrated or restored."""
    return paths.home() / "migrate.lock"


def migrate() -> None:
    """Apply the missing migrations. This needs the settings that install every app."""
    if location.url():
        _migrate_postgresql()
    else:
        _migrate_file()


def _migrate_postgresql() -> None:
    from memory.store.postgresql import advisory_locks, metadata  # Loads psycopg.

    paths.private_folder(paths.home())
    with location.connected() as database:
        metadata.prepare(database)
    with advisory_locks.holding("migrating", MIGRATION_WAIT_S):
        is_current()
        _apply()


def _migrate_file() -> None:
    home = paths.private_folder(paths.home())
    with locks.file_lock(lock_file(), MIGRATION_WAIT_S):
        # SQLite gives its -wal and -shm files the mode of this one.
        if not paths.database().exists():
            paths.database().touch(0o600)
            home.chmod(0o700)
        is_current()
        if not paths.database().stat().st_size:
            with location.connected() as database:
                journal.start(database)
        _apply()


def _apply() -> None:
    # Every command imports this module, and few need the migration machinery.
    from django.core.management import call_command
    from django.db import connection, transaction
    from django.db.migrations.executor import MigrationExecutor

    from memory.store import creation

    executor = MigrationExecutor(connection)
    if not (plan := executor.migration_plan(executor.loader.graph.leaf_nodes())):
        return
    if executor.loader.applied_migrations:
        back_up()
    # Django records a migration after committing it, and a kill between the two would leave
    # a store that neither version opens. SQLite wants its checks off before the transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        if executor.loader.applied_migrations or location.url():
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
        else:
            creation.create([migration for migration, _ in plan])


def back_up() -> Path:
    """Copy the store into the backups folder before a migration, keeping the latest few."""
    folder = paths.private_folder(paths.backups())
    partial = folder / "partial.tmp"
    copies.take(partial)
    target = folder / f"before-migration-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}.sqlite3"
    os.replace(partial, target)
    for old in sorted(folder.glob("before-migration-*.sqlite3"))[:-BACKUPS_KEPT]:
        old.unlink()
    return target
