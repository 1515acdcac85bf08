"""Compiles a queryset once, and runs it again with new values.

This halves the resident's work for a hook. The medians of 100 calls on 3,000 entries, in ms of CPU
with it and without: a prompt 12 and 23, before a tool 8 and 18, after an edit 10 and 19, a
session's start 28 and 62. `hookstart.py` saves between 0 and 11, and nothing for a hook that runs
the installed command, so it cannot make up for that.
"""

import copy
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import lru_cache
from typing import Any, Generic, TypeVar

from django.db import connection, models
from django.db.models.query import ModelIterable
from django.db.models.sql import UpdateQuery

from memory.access import viewers

Row = TypeVar("Row", bound=models.Model)


class Slot(models.Expression):
    """Stands in a filter for a value that is given when the query runs."""

    def __init__(self, name: str) -> None:
        super().__init__(output_field=models.Field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class Prepared(Generic[Row]):
    """Decorates a function that builds a queryset; calling the result gives its rows.

    Positional arguments go to the function, and each distinct set is compiled once. Keyword
    arguments fill its slots.
    """

    def __init__(self, build: Callable[..., models.QuerySet[Row]]) -> None:
        self._build = build
        self._compiled = lru_cache(maxsize=128)(self._compile)
        self._compiled_update = lru_cache(maxsize=128)(self._compile_update)

    def __call__(self, *shape: Hashable, **values: Any) -> list[Row]:
        template, compiler, sql, parameters = self._compiled(
            connection.vendor, viewers.narrowing(), *shape
        )
        filled = _filled(parameters, values)
        # Copies, since threads share the originals and each has a connection of its own.
        query, compiler = copy.copy(template.query), copy.copy(compiler)
        compiler.connection, compiler.as_sql = connection, lambda: (sql, filled)
        query.get_compiler = lambda using: compiler
        return list(ModelIterable(models.QuerySet(template.model, query)))

    def first(self, *shape: Hashable, **values: Any) -> Row | None:
        """Return the first row, or None."""
        return next(iter(self(*shape, **values)), None)

    def count(self, *shape: Hashable, **values: Any) -> int:
        _, _, sql, parameters = self._compiled(connection.vendor, viewers.narrowing(), *shape)
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT count(*) FROM ({sql}) AS counted", _filled(parameters, values))
            return int(cursor.fetchone()[0])

    def tuples(self, *shape: Hashable, **values: Any) -> list[tuple[Any, ...]]:
        """Return the rows as the driver gives them, which is only right for text and numbers."""
        _, _, sql, parameters = self._compiled(connection.vendor, viewers.narrowing(), *shape)
        with connection.cursor() as cursor:
            cursor.execute(sql, _filled(parameters, values))
            return list(cursor.fetchall())

    def update(self, changes: Mapping[str, Any], **values: Any) -> int:
        """Update the rows with the plain values in `changes`, and return how many there were.

        Call it inside a write.
        """
        fields, sql, parameters = self._compiled_update(
            connection.vendor, viewers.narrowing(), *changes
        )
        # SET comes before WHERE, and has one parameter for each field.
        new = [field.get_db_prep_save(changes[name], connection) for name, field in fields.items()]
        with connection.cursor() as cursor:
            cursor.execute(sql, new + _filled(parameters[len(new) :], values))
            return int(cursor.rowcount)

    def _compile_update(
        self, vendor: str, viewer: Hashable, *names: str
    ) -> tuple[dict[str, Any], str, Any]:
        queryset = self._build()
        query: Any = queryset.query.chain(UpdateQuery)
        query.add_update_values({name: Slot(name) for name in names})
        sql, parameters = query.get_compiler(queryset.db).as_sql()
        return {name: queryset.model._meta.get_field(name) for name in names}, sql, parameters

    def _compile(
        self, vendor: str, viewer: Hashable, *shape: Hashable
    ) -> tuple[Any, Any, str, Any]:
        """Compile the queryset. `viewer` is in the cache's key, as managers filter by it."""
        queryset = self._build(*shape)
        compiler = queryset.query.get_compiler(queryset.db)
        sql, parameters = compiler.as_sql()
        return queryset, compiler, sql, parameters


def _filled(parameters: Iterable[Any], values: dict[str, Any]) -> list[Any]:
    adapt = connection.ops.adapt_unknown_value
    return [adapt(values[p.name]) if isinstance(p, Slot) else p for p in parameters]
