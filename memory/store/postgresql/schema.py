"""How migrations make tables here, so that they sort as SQLite's do and take texts as long."""

from typing import Any, Self

from django.db import models
from django.db.backends.postgresql.schema import DatabaseSchemaEditor


class SchemaEditor(DatabaseSchemaEditor):
    """A B-tree refuses a value above 2.7 kB, which a path may be. A hash index takes any."""

    def __enter__(self) -> Self:
        """Migrations share a transaction, and a table with checks pending cannot be altered."""
        super().__enter__()
        if self.connection.in_atomic_block and not self.collect_sql:
            self.connection.check_constraints()
        return self

    def column_sql(self, model: Any, field: Any, include_default: bool = False) -> Any:
        sql, parameters = super().column_sql(model, field, include_default)
        if not sql or not sql.startswith("text"):
            return sql, parameters
        if _is_long(field) and field.unique and not field.primary_key:
            sql = sql.replace(" UNIQUE", "")
            table, column = map(self.quote_name, (model._meta.db_table, field.column))
            self.deferred_sql.append(
                f"ALTER TABLE {table} ADD EXCLUDE USING hash ({column} WITH =)"
            )
        # By code point, whatever the database's locale: ids are looked up by ranges.
        return sql.replace("text", 'text COLLATE "C"', 1), parameters

    def _create_index_sql(self, model: Any, *, fields: Any = None, **options: Any) -> Any:
        if long := [field for field in fields or () if _is_long(field)]:
            fields, options = long[:1], options | {"using": " USING hash", "col_suffixes": ()}
        return super()._create_index_sql(model, fields=fields, **options)  # type: ignore[misc]

    def _create_like_index_sql(self, model: Any, field: Any) -> None:
        """In this collation the ordinary index serves LIKE."""


def _is_long(field: Any) -> bool:
    return isinstance(field, models.TextField)
