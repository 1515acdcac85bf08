"""Writing many rows. `bulk_create` and `bulk_update` cost several times what their SQL does."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar, cast

from django.db import DEFAULT_DB_ALIAS, connections, models

from memory.store.transactions import is_on_postgresql

Row = TypeVar("Row", bound=models.Model)
Rows = Iterable[Sequence[Any]]
# The driver takes the values of these as they are.
PLAIN = (
    *(models.CharField, models.TextField, models.BooleanField),
    *(models.IntegerField, models.ForeignKey),
)


def build(model: type[Row], **values: Any) -> Row:
    """`model(**values)` in a third of the time. A foreign key is given by its `_id`."""
    fixed, made_anew = _defaults(model)
    fresh = {name: make() for name, make in made_anew.items() if name not in values}
    return model(*(fixed | fresh | values).values())


@cache
def _defaults(model: type[models.Model]) -> tuple[dict[str, Any], dict[str, Callable[[], Any]]]:
    fields = model._meta.concrete_fields
    made_anew = {f.attname: f.default for f in fields if f.has_default() and callable(f.default)}
    return {field.attname: field.get_default() for field in fields}, made_anew


def insert(
    model: type[models.Model], names: Sequence[str], rows: Rows, updating: Sequence[str] = ()
) -> None:
    """Name every field but the primary key: no default is filled in.

    A row that clashes with a stored one gives it the fields in `updating`, if there are any.
    """
    if is_on_postgresql() and not updating:
        _copy(model, names, rows)
        return
    columns, slots = ", ".join(_columns(model, names)), ", ".join(["%s"] * len(names))
    statement = f"INSERT INTO {_quoted(model._meta.db_table)} ({columns}) VALUES ({slots})"
    if sets := [f"{column} = excluded.{column}" for column in _columns(model, updating)]:
        statement += f" ON CONFLICT ({_unique_among(model, names)}) DO UPDATE SET {', '.join(sets)}"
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
    """Add one to a field, and give its new value. The row stays locked until the commit."""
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
    """Each row holds a value for each named field, then its primary key."""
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


def _unique_among(model: type[models.Model], names: Sequence[str]) -> str:
    """The columns on which rows can clash."""
    fields = _fields(model, names)
    alone = [[field.name] for field in fields if field.unique]
    together = [constraint.fields for constraint in model._meta.total_unique_constraints]
    given = {field.name for field in fields}
    return ", ".join(_columns(model, next(one for one in (*alone, *together) if given >= set(one))))


def _run(statement: str, fields: list[models.Field], rows: Rows) -> None:
    if prepared := _prepared(fields, rows):
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.executemany(statement, prepared)


def _copy(model: type[models.Model], names: Sequence[str], rows: Rows) -> None:
    if prepared := _prepared(_fields(model, names), rows):
        copy_into(_quoted(model._meta.db_table), _columns(model, names), prepared)


def copy_into(table: str, columns: Iterable[str], rows: Iterable[Sequence[Any]]) -> None:
    """PostgreSQL's COPY. The names go into the statement as they are."""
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
