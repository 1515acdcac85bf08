"""Parses AISQUARE_DATABASE_URL, and connects to the database that it names."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.errors import ConnectionTimeout

from memory.core import caller, storevars, text
from memory.core.errors import AisquareError

Connection = psycopg.Connection[Any]

SCHEMES = ("postgresql://", "postgres://")
LOCK_WAIT_S = 20
# A URL may set these otherwise. With them, a server that has vanished is noticed within a minute.
DEFAULTS = {
    "application_name": "aisquare",
    "connect_timeout": "5",
    "keepalives_idle": "20",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "50000",
}
SESSION = {
    "lock_timeout": f"{LOCK_WAIT_S}s",
    # A frozen or vanished client must not hold the team's locks for ever.
    "idle_in_transaction_session_timeout": "5min",
    "tcp_keepalives_idle": "20",
    "tcp_keepalives_interval": "10",
    "tcp_keepalives_count": "3",
    # What is read after waiting for a lock must be what its last holder wrote.
    "default_transaction_isolation": r"read\ committed",
    # Compiling a search takes longer than running it.
    "jit": "off",
    "TimeZone": "UTC",
}
SILENT_FOR_S = 3

_failed: dict[str, tuple[float, Exception]] = {}


def current_url() -> str:
    return storevars.url_in(caller.current().env)


def parameters(url: str) -> dict[str, Any]:
    """Return psycopg's connection parameters for a URL, or raise if it is invalid.

    libpq's own errors quote the URL with its password, so they are never shown.
    """
    if not url.startswith(SCHEMES):
        raise _refusal("does not start with postgresql://")
    try:
        given = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, ValueError):
        raise _refusal("cannot be read") from None
    # A password with a bare @ or / spills into these.
    if "@" in given.get("host", "") + given.get("dbname", ""):
        raise _refusal("has a stray @")
    if not all(port.isdecimal() for port in given.get("port", "").split(",") if port):
        raise _refusal("has a port that is not a number")
    if not 0 < len(given.get("dbname", "")) < 64:
        raise _refusal("names no database")
    session = [f"-c {name}={value}" for name, value in SESSION.items()]
    options = " ".join([*session, given.get("options", "")])
    return DEFAULTS | given | {"options": options, "client_encoding": "UTF8"}


def settings(url: str) -> dict[str, Any]:
    """Return Django's `DATABASES` entry for a URL.

    A bad URL fails the first connection instead of Django's start, so that `doctor` can report it.
    """
    try:
        options = parameters(url)
    except AisquareError as problem:
        return {"ENGINE": __package__, "FAULT": problem}
    named = {key.upper(): options.pop(key, "") for key in ("user", "password", "host", "port")}
    return {"ENGINE": __package__, "NAME": options.pop("dbname"), **named, "OPTIONS": options}


def name() -> str:
    """Describe the database for messages, without the user or password."""
    try:
        given = parameters(current_url())
    except AisquareError:
        return storevars.URL
    place = ":".join(filter(None, [given.get("host", "this machine"), given.get("port")]))
    return text.one_line(f"PostgreSQL's database {given['dbname']} at {place}")


def connect() -> Connection:
    """Open a plain connection, for use before Django is set up or outside its transaction."""
    url = current_url()
    at, problem = _failed.pop(url, (0.0, None))
    # A command connects several times as it starts, and should sit out only one timeout.
    if not (isinstance(problem, ConnectionTimeout) and time.monotonic() - at < SILENT_FOR_S):
        try:
            return psycopg.connect(**parameters(url), autocommit=True)
        except (psycopg.Error, AisquareError) as anew:
            at, problem = time.monotonic(), anew
    _failed[url] = at, problem
    with as_django_errors():
        raise problem


def has_failed() -> bool:
    """Return whether this process's last attempt to connect failed."""
    return current_url() in _failed


@contextmanager
def connected() -> Iterator[Connection]:
    with as_django_errors(), connect() as database:
        yield database


@contextmanager
def as_django_errors() -> Iterator[None]:
    """Raise psycopg's errors as Django's, so that callers need not import psycopg."""
    try:
        yield
    except psycopg.Error as problem:
        from django.db import DatabaseError, OperationalError

        kind = OperationalError if isinstance(problem, psycopg.OperationalError) else DatabaseError
        raise kind(*problem.args) from problem


def _refusal(fault: str) -> AisquareError:
    message = (
        f"{storevars.URL} {fault}. Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
        "with any @ / % or space in the password percent-encoded, or unset it to use SQLite."
    )
    return AisquareError("store_misconfigured", message)
