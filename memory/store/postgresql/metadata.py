"""Keeps the secret key and the restore generation in a table, since many homes share the store."""

import secrets
from typing import Any

from memory.core.errors import AisquareError
from memory.store import location
from memory.store.postgresql import address
from memory.store.postgresql.address import Connection

# No migration makes this table, because the settings need the key before any can run.
TABLE = "aisquare_store"
# Not one of `transactions.key_of`'s, which needs Django.
MAKING_LOCK = 0x6169737175617265

# Why this process has no key, if it has none.
_keyless: AisquareError | None = None


def site_key() -> str:
    """If it cannot be read, `--help` and `doctor` run all the same, and nothing is signed."""
    global _keyless
    from memory.store import failures

    try:
        with address.connected() as database:
            prepare(database)
            return str(_value(database, "site_key"))
    except (AisquareError, *failures.STORE_ERRORS) as problem:
        _keyless = failures.explain(problem)
        return secrets.token_urlsafe(48)


def is_keyless() -> bool:
    return _keyless is not None


def require_key() -> None:
    if _keyless:
        raise _keyless


def prepare(database: Connection) -> None:
    """Create the table if it is missing, or raise if the database is not in UTF-8."""
    if has_table(database, TABLE):
        return
    if (encoding := database.info.parameter_status("server_encoding")) != "UTF8":
        message = (
            f"{location.name()} is encoded in {encoding}. "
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
