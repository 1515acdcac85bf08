"""Where the caller's store is: a file in the home, or with AISQUARE_DATABASE_URL, PostgreSQL.

This is asked before Django is loaded, and psycopg is imported only once there is a URL.
"""

import sqlite3
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memory.core import caller, paths, sitekey, storevars

if TYPE_CHECKING:
    import psycopg

    Connection = sqlite3.Connection | psycopg.Connection[Any]


def url() -> str:
    return caller.current().env.get(storevars.URL, "").strip()


def anchor() -> Path:
    """When this goes or is replaced, a process in the background has lost its store."""
    return paths.home() if url() else paths.database()


def exists() -> bool:
    """Whether there is a store to open. PostgreSQL is not asked; see `schema.is_made`."""
    return anchor().exists()


def was_out_of_reach() -> bool:
    if not url():
        return False
    from memory.store.postgresql import address, metadata

    return address.has_failed() or metadata.is_keyless()


def name() -> str:
    """For messages, so it never holds a password."""
    if not url():
        return str(paths.database())
    from memory.store.postgresql import address

    return address.shown(url())


def connected(wait: float = 20) -> AbstractContextManager[Any]:
    """A connection of the driver's own, which needs no Django."""
    if not url():
        return closing(sqlite3.connect(paths.database(), timeout=wait))
    from memory.store.postgresql import address

    return address.connected()


def settings() -> dict[str, Any]:
    """Django's settings for it."""
    if url():
        from memory.store.postgresql import address

        return address.settings(url())
    return file_settings(paths.database())


def file_settings(file: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": file,
        "OPTIONS": {
            # A transaction that starts by reading cannot wait for the write lock later.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            # In WAL mode this survives any crash; only a power cut may lose the last writes.
            "init_command": "PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 16777216",
        },
    }


def site_key() -> str:
    """What signs logins and jobs. It is kept with the store, so all who share one agree on it."""
    if not url():
        return sitekey.site_key()
    from memory.store.postgresql import metadata

    return caller.current().env.get(storevars.SECRET_KEY) or metadata.site_key()
