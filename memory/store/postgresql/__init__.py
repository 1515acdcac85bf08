"""Holds the store's PostgreSQL code. `base` is the Django backend.

Its modules load psycopg, which is slow, so import them only once PostgreSQL is known to be in use.
They import nothing from the rest of `memory.store`. Without the `postgres` extra, importing any of
them raises the error that says how to add it.
"""

from memory.core.system import extras

if not extras.is_installed(extras.POSTGRES):
    raise extras.missing_postgres()
