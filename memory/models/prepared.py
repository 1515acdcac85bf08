"""Compiles a queryset once, and runs it again with new values.

This halves the resident's work for a hook. The medians of 100 calls on 3,000 entries, in ms of CPU
with it and without: a prompt 12 and 23, before a tool 8 and 18, after an edit 10 and 19, a
session's start 28 and 62. `hookstart.py` saves less than that, and nothing for a hook that runs the
installed command.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from functools import lru_cache
from itertools import cycle
from typing import Any, Generic, TypeVar

from django.db import connection, models
from django.db.models.query import get_related_populators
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


def slots(count: int) -> list[Any]:
    """Return the slots of an `in` filter, which `Prepared.among` fills."""
    return [Slot(f"key{number}") for number in range(count)]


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
        return self._select(shape).instances(values)

    def first(self, *shape: Hashable, **values: Any) -> Row | None:
        """Return the first row, or None."""
        return next(iter(self(*shape, **values)), None)

    def among(self, keys: Collection[Any], **values: Any) -> list[Row]:
        """Return the rows for these keys. The function takes a count, and filters by `slots`.

        The count is rounded up to a power of two, so that few queries are compiled.
        """
        if not keys:
            return []
        count = 1 << len(keys).bit_length()
        filled = {f"key{number}": key for number, key in zip(range(count), cycle(keys))}
        return self(count, **filled, **values)

    def count(self, *shape: Hashable, **values: Any) -> int:
        return int(self._select(shape).rows(values, "SELECT count(*) FROM ({}) AS counted")[0][0])

    def tuples(self, *shape: Hashable, **values: Any) -> list[tuple[Any, ...]]:
        """Return the rows as the driver gives them, which is only right for text and numbers."""
        return self._select(shape).rows(values)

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

    def _select(self, shape: tuple[Hashable, ...]) -> "_CompiledSelect[Row]":
        return self._compiled(connection.vendor, viewers.narrowing(), *shape)

    def _compile(self, vendor: str, viewer: Hashable, *shape: Hashable) -> "_CompiledSelect[Row]":
        """Compile the queryset. `viewer` is in the cache's key, as managers filter by it."""
        return _CompiledSelect(self._build(*shape))


class _CompiledSelect(Generic[Row]):
    """A queryset's SQL, and the means to turn its rows into models. Threads may share one."""

    def __init__(self, queryset: models.QuerySet[Row]) -> None:
        self.model, self.db = queryset.model, queryset.db
        self.compiler: Any = queryset.query.get_compiler(self.db)
        self.sql, self.parameters = self.compiler.as_sql()
        self.columns = [expression for expression, _, _ in self.compiler.select]
        self.converters = self.compiler.get_converters(self.columns)

    def rows(self, values: dict[str, Any], outer: str = "{}") -> list[tuple[Any, ...]]:
        with connection.cursor() as cursor:
            cursor.execute(outer.format(self.sql), _filled(self.parameters, values))
            return list(cursor.fetchall())

    def instances(self, values: dict[str, Any]) -> list[Row]:
        if not (rows := self.rows(values)):
            return []
        compiler, found = self.compiler, []
        own = compiler.klass_info["select_fields"]
        names = [self.columns[position].target.attname for position in own]
        # The stubs describe a later Django.
        related = get_related_populators(compiler.klass_info, compiler.select, self.db)  # type: ignore[call-arg]
        for row in compiler.apply_converters(rows, self.converters):
            found.append(instance := self.model.from_db(self.db, names, [row[at] for at in own]))
            for populator in related:
                populator.populate(row, instance)
            for name, position in compiler.annotation_col_map.items():
                setattr(instance, name, row[position])
        return found


def _filled(parameters: Iterable[Any], values: dict[str, Any]) -> list[Any]:
    adapt = connection.ops.adapt_unknown_value
    return [adapt(values[p.name]) if isinstance(p, Slot) else p for p in parameters]
