"""Keeps the secret key and the restore generation in a table, since many homes share the store."""

import secrets
from typing import Any

from django.db import DatabaseError

from memory.core.errors import AisquareError
from memory.store.postgresql import address
from memory.store.postgresql.address import Connection

# No migration makes this table, because the settings need the key before any can run.
TABLE = "aisquare_store"
# The advisory lock under which the table is made.
MAKING_LOCK = 0x6169737175617265

_key_problem: Exception | None = None


def site_key() -> str:
    """Return the store's secret key.

    If it cannot be read, return a random one, so that `--help` and `doctor` still run. Commands
    that use the store check `key_problem` first, so nothing is signed with it.
    """
    global _key_problem
    try:
        with address.connected() as database:
            prepare(database)
            return str(_value(database, "site_key"))
    except (AisquareError, DatabaseError, OSError) as problem:
        _key_problem = problem
        return secrets.token_urlsafe(48)


def key_problem() -> Exception | None:
    """Return why `site_key` could not read the key, if it could not."""
    return _key_problem


def prepare(database: Connection) -> None:
    """Create the table if it is missing, or raise if the database is not in UTF-8."""
    if has_table(database, TABLE):
        return
    if (encoding := database.info.parameter_status("server_encoding")) != "UTF8":
        message = (
            f"{address.name()} is encoded in {encoding}. "
            "Make one with `createdb --encoding UTF8 --template template0`."
        )
        raise AisquareError("store_misconfigured", message)
    with database.transaction():
        database.execute(f"SELECT pg_advisory_xact_lock({MAKING_LOCK})")
        database.execute(f"CREATE TABLE IF NOT EXISTS {TABLE} (site_key text, generation int)")
        database.execute(
            f"INSERT INTO {TABLE} SELECT %s, %s WHERE NOT EXISTS (SELECT FROM {TABLE})",
            [secrets.token_urlsafe(48), secrets.randbits(31)],
        )


def has_table(database: Connection, name: str) -> bool:
    return database.execute("SELECT to_regclass(%s)", [name]).fetchall()[0][0] is not None


def generation(database: Connection) -> int:
    with address.as_django_errors():
        return int(_value(database, "generation"))


def set_generation(database: Connection, number: int) -> None:
    with address.as_django_errors():
        database.execute(f"UPDATE {TABLE} SET generation = %s", [number])


def migrations(database: Connection) -> set[tuple[str, str]]:
    """Return the applied migrations as (app, name) pairs."""
    with address.as_django_errors():
        if not has_table(database, "django_migrations"):
            return set()
        return set(database.execute("SELECT app, name FROM django_migrations"))


def _value(database: Connection, column: str) -> Any:
    return database.execute(f"SELECT {column} FROM {TABLE}").fetchall()[0][0]
