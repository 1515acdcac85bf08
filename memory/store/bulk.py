"""Writes many rows with one plain SQL statement, for the tables that grow by tens of thousands.

Use Django's `bulk_create` anywhere else. These writes hold the store's lock, for which every hook
waits. In CPU time on SQLite, with Django's own in their place:

- importing 10,000 entries takes about 4 s, not 2;
- 50,000 postings of past sessions take 0.97 s, not 0.21;
- updating 300 entries takes 2.2 s with `bulk_update` and 0.095 s with `save`, not 0.02.
"""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any, cast

from django.db import DEFAULT_DB_ALIAS, connections, models

from memory.store.transactions import is_on_postgresql

Rows = Iterable[Sequence[Any]]
# The driver takes the values of these as they are.
PLAIN = (
    *(models.CharField, models.TextField, models.BooleanField),
    *(models.IntegerField, models.ForeignKey),
)


def insert(model: type[models.Model], names: Sequence[str], rows: Rows) -> None:
    """Insert rows of plain values. Name every field but the primary key: none gets its default."""
    if is_on_postgresql():
        _copy(model, names, rows)
        return
    columns, slots = ", ".join(_columns(model, names)), ", ".join(["%s"] * len(names))
    statement = f"INSERT INTO {_quoted(model._meta.db_table)} ({columns}) VALUES ({slots})"
    _run(statement, _fields(model, names), rows)


def create(new: Sequence[models.Model]) -> None:
    """Save new objects of one model, and give them their automatic keys. Call inside a write.

    What they refer to must have had its key when it was assigned.
    """
    if len(new) < 2:
        for one in new:
            type(one)._default_manager.bulk_create([one])
        return
    names = [field.attname for field in new[0]._meta.concrete_fields if not field.primary_key]
    keys = _insert_giving_keys(type(new[0]), names, list(map(attrgetter(*names), new)))
    for key, one in zip(keys, new, strict=True):
        one.pk, one._state.adding, one._state.db = key, False, DEFAULT_DB_ALIAS


def _insert_giving_keys(
    model: type[models.Model], names: list[str], rows: list[Any]
) -> Sequence[int]:
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        if not is_on_postgresql():
            insert(model, names, rows)
            (last,) = cursor.execute("SELECT last_insert_rowid()").fetchone()
            # Nobody else can write meanwhile, so the keys follow one another.
            return range(last - len(rows) + 1, last + 1)
        cursor.execute(
            "SELECT nextval(name) FROM pg_get_serial_sequence(%s, 'id') AS name,"
            " generate_series(1, %s) ORDER BY 1",
            [model._meta.db_table, len(rows)],
        )
        keys = [key for (key,) in cursor.fetchall()]
    insert(model, ["id", *names], ((key, *row) for key, row in zip(keys, rows, strict=True)))
    return keys


def count_up(model: type[models.Model], pk: str, name: str) -> int:
    """Add one to a field, and return its new value. The row stays locked until the commit.

    Hooks number their events with it. It takes 0.03 ms, where `update` and a read take 0.5.
    """
    table, (column, key) = (
        _quoted(model._meta.db_table),
        _columns(model, [name, model._meta.pk.name]),
    )
    raising = f"UPDATE {table} SET {column} = {column} + 1 WHERE {key} = %s"
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        if is_on_postgresql():
            cursor.execute(f"{raising} RETURNING {column}", [pk])
        else:
            cursor.execute(raising, [pk])
            cursor.execute(f"SELECT {column} FROM {table} WHERE {key} = %s", [pk])
        return int(cursor.fetchone()[0])


def update(model: type[models.Model], names: Sequence[str], rows: Rows) -> None:
    """Update stored rows. Each holds a value for each named field, then its primary key."""
    names = [*names, model._meta.pk.name]
    *sets, key = (f"{column} = %s" for column in _columns(model, names))
    statement = f"UPDATE {_quoted(model._meta.db_table)} SET {', '.join(sets)} WHERE {key}"
    _run(statement, _fields(model, names), rows)


def _quoted(name: str) -> str:
    return connections[DEFAULT_DB_ALIAS].ops.quote_name(name)


def _fields(model: type[models.Model], names: Sequence[str]) -> list[models.Field]:
    return [cast(models.Field, model._meta.get_field(name)) for name in names]


def _columns(model: type[models.Model], names: Sequence[str]) -> list[str]:
    return [_quoted(str(field.column)) for field in _fields(model, names)]


def _run(statement: str, fields: list[models.Field], rows: Rows) -> None:
    if prepared := _prepared(fields, rows):
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.executemany(statement, prepared)


def _copy(model: type[models.Model], names: Sequence[str], rows: Rows) -> None:
    if prepared := _prepared(_fields(model, names), rows):
        copy_into(_quoted(model._meta.db_table), _columns(model, names), prepared)


def copy_into(table: str, columns: Iterable[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert rows with PostgreSQL's COPY. The names go into the statement as they are."""
    connection = connections[DEFAULT_DB_ALIAS]
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN") as out,
    ):
        for row in rows:
            out.write_row(row)


def _prepared(fields: list[models.Field], rows: Rows) -> list[tuple[Any, ...]]:
    if not (columns := list(zip(*rows, strict=True))):
        return []
    connection = connections[DEFAULT_DB_ALIAS]
    prepared = (
        column
        if isinstance(field, PLAIN)
        else [field.get_db_prep_save(value, connection) for value in column]
        for field, column in zip(fields, columns, strict=True)
    )
    return list(zip(*prepared, strict=True))
