"""Says where the store is: a SQLite file in the home, or PostgreSQL at AISQUARE_DATABASE_URL.

This is used before Django is set up. The `postgresql` package is imported only if there is a URL,
because psycopg is slow to load.
"""

import os
import sqlite3
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memory.core import caller, paths, sitekey, storevars
from memory.core.system import extras, filesystems

if TYPE_CHECKING:
    import psycopg

    Connection = sqlite3.Connection | psycopg.Connection[Any]


def url() -> str:
    """Return the PostgreSQL URL, or "" for SQLite."""
    return storevars.url_in(caller.current().env)


def lacks_driver() -> bool:
    """Return whether the store is in PostgreSQL, and the `postgres` extra is not installed.

    Django then starts without a database, so that `doctor` and `--help` run.
    """
    return bool(url()) and not extras.is_installed(extras.POSTGRES)


def anchor() -> Path:
    """Return the path whose removal tells a background process that its store has gone."""
    return paths.home() if url() else paths.database()


def exists() -> bool:
    """Return whether there is a store to open, without asking PostgreSQL. See `schema.is_made`."""
    return anchor().exists()


def was_out_of_reach() -> bool:
    """Return whether this process has failed to reach PostgreSQL or to read its key."""
    if not url():
        return False
    if lacks_driver():
        return True
    from memory.store.postgresql import address, metadata  # Loads psycopg.

    return address.has_failed() or metadata.key_problem() is not None


def name() -> str:
    """Return the store's name for messages. It never holds a password."""
    if not url():
        return str(paths.database())
    if lacks_driver():
        return storevars.URL
    from memory.store.postgresql import address  # Loads psycopg.

    return address.name()


def connected(wait: float = 20) -> AbstractContextManager[Any]:
    """Open a plain sqlite3 or psycopg connection, which needs no Django."""
    if not url():
        return closing(sqlite3.connect(paths.database(), timeout=wait))
    from memory.store.postgresql import address  # Loads psycopg.

    return address.connected()


def settings() -> dict[str, Any]:
    """Return Django's `DATABASES` entry for the store."""
    if lacks_driver():
        return {"ENGINE": "django.db.backends.dummy"}
    if url():
        from memory.store.postgresql import address  # Loads psycopg.

        return address.settings(url())
    return file_settings(paths.database())


def file_settings(file: Path) -> dict[str, Any]:
    """Return Django's `DATABASES` entry for a SQLite file."""
    # In WAL mode NORMAL survives any crash; only a power cut may lose the last writes.
    safety = "FULL" if filesystems.unsafe_for_wal(file.parent) else "NORMAL"
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": file,
        "OPTIONS": {
            # A transaction that starts by reading cannot wait for the write lock later.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": f"PRAGMA synchronous = {safety}; PRAGMA journal_size_limit = 16777216",
        },
    }


def site_key() -> str:
    """Return Django's `SECRET_KEY`. It is kept with the store, so all who share one agree."""
    if not url():
        return sitekey.site_key()
    if lacks_driver():
        return os.urandom(32).hex()  # Nothing that signs can run.
    from memory.store.postgresql import metadata  # Loads psycopg.

    return caller.current().env.get(storevars.SECRET_KEY) or metadata.site_key()
