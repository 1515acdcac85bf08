"""Makes PostgreSQL's tables sort text as SQLite's do, and index values of any length."""

from typing import Any, Self

from django.db import models
from django.db.backends.postgresql.schema import DatabaseSchemaEditor


class SchemaEditor(DatabaseSchemaEditor):
    """Gives text columns the C collation, and long ones a hash index.

    A B-tree refuses a value above 2.7 kB, which a path may be. A hash index takes any.
    """

    def __enter__(self) -> Self:
        """Run pending constraint checks, without which a table cannot be altered.

        They can be pending because all migrations share one transaction.
        """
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
        # Sort by code point whatever the database's locale, because ids are looked up by ranges.
        return sql.replace("text", 'text COLLATE "C"', 1), parameters

    def _create_index_sql(self, model: Any, *, fields: Any = None, **options: Any) -> Any:
        if long := [field for field in fields or () if _is_long(field)]:
            fields, options = long[:1], options | {"using": " USING hash", "col_suffixes": ()}
        return super()._create_index_sql(model, fields=fields, **options)  # type: ignore[misc]

    def _create_like_index_sql(self, model: Any, field: Any) -> None:
        """Make no extra index: in the C collation the ordinary one serves LIKE."""


def _is_long(field: Any) -> bool:
    return isinstance(field, models.TextField)
