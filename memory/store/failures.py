"""Turns database and system errors into messages that name the cause and the fix."""

import errno
import sqlite3

from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, InterfaceError

from memory.core import paths, sandboxes
from memory.core.errors import AisquareError
from memory.core.system import extras
from memory.store import location

STORE_ERRORS = (DatabaseError, InterfaceError, sqlite3.DatabaseError, OSError)
# What a service raises when it does not do as it was asked.
REFUSALS = (AisquareError, *STORE_ERRORS)


def explain(problem: BaseException) -> AisquareError:
    """Return the `AisquareError` to show for any exception."""
    if isinstance(problem, AisquareError):
        return problem
    if location.lacks_driver():
        if isinstance(problem, ImproperlyConfigured):
            return extras.missing_postgres()
    elif location.url():
        from memory.store.postgresql import errors  # Loads psycopg.

        if error := errors.explain(problem):
            return error
    said, store = str(problem), location.name()
    if isinstance(problem, TimeoutError) or "is locked" in said:
        message = f"Another process has {store} locked. Try again; nothing was changed."
        return AisquareError("store_busy", message)
    if "not a database" in said or "malformed" in said:
        message = (
            f"{store} is damaged ({said}) and was left as it is. Move it away to start afresh, "
            f"or run `aisquare backup restore` on a backup, such as those in {paths.backups()}."
        )
        return AisquareError("store_corrupt", message)
    if _is_kept_out(problem) and (refusal := sandboxes.refusal()):
        return AisquareError("store_unwritable", refusal)
    if isinstance(problem, OSError):
        message = f"{said}. Check that the path exists, is yours to write, and has free space."
        return AisquareError("io_error", message)
    if any(sign in said for sign in ("readonly", "unable to open", "disk")):
        message = (
            f"Cannot use {store}: {said}. Make its folder writable and free some space, "
            "or set AISQUARE_HOME to another folder."
        )
        return AisquareError("store_unwritable", message)
    message = f"Unexpected {type(problem).__name__}: {said}. Run again with -v for the traceback."
    return AisquareError("internal_error", message)


def _is_kept_out(problem: BaseException) -> bool:
    """Return whether this is how a sandbox refuses a write to the home."""
    if isinstance(problem, OSError):
        is_ours = str(problem.filename).startswith(str(paths.home()))
        return is_ours and problem.errno in (errno.EROFS, errno.EPERM)
    return any(sign in str(problem) for sign in ("readonly", "unable to open"))
