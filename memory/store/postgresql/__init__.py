"""Holds the store's PostgreSQL code. `base` is the Django backend.

Its modules load psycopg, which is slow, so import them only once PostgreSQL is known to be in use.
They import nothing from the rest of `memory.store`.
"""
