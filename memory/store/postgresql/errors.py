"""Turns PostgreSQL's errors into messages that name the cause and the fix."""

import psycopg
from django.db import InterfaceError, OperationalError

from memory.core import storevars, text
from memory.core.errors import AisquareError
from memory.store.postgresql import address

# A lock was not given in time, a deadlock was broken, or a statement was cancelled.
BUSY = ("55P03", "40P01", "40001", "57014")
# The disk is full, the database is read-only, or the role lacks a right.
UNWRITABLE = ("53100", "25006", "42501", "3F000")
# libpq gives a failed connection no code, only words.
FIXES = {
    "password": f"Correct the user and password in {storevars.URL}.",
    'database "': f"Create it with `createdb`, or correct {storevars.URL}.",
    'role "': f"Correct the user in {storevars.URL}.",
    "too many": "Raise its max_connections, or run fewer processes.",
}


def explain(problem: BaseException) -> AisquareError | None:
    """Return the error to show for a known PostgreSQL failure, or None for anything else."""
    cause = problem.__cause__
    if not isinstance(cause, psycopg.Error):
        return None
    store, said = address.name(), _gist(cause)
    if cause.sqlstate in BUSY:
        message = f"Another process has {store} locked. Try again; nothing was changed."
        return AisquareError("store_busy", message)
    if cause.sqlstate in UNWRITABLE:
        message = (
            f"Cannot write to {store}: {said}. Name a role that owns the database, "
            "on a primary server with free space."
        )
        return AisquareError("store_unwritable", message)
    is_link = cause.sqlstate is None or cause.sqlstate.startswith(("08", "57", "25P03"))
    if is_link and (isinstance(problem, OperationalError | InterfaceError) or cause.sqlstate):
        usual = f"Check that it runs and that {storevars.URL} is right, then try again."
        fix = next((fix for sign, fix in FIXES.items() if sign in said), usual)
        return AisquareError("store_unavailable", f"Cannot use {store}: {said}. {fix}")
    return None


def _gist(cause: psycopg.Error) -> str:
    first = str(cause).partition("\n")[0]
    return text.one_line(first.rpartition("failed: ")[2].removeprefix("FATAL:")).rstrip(".")
