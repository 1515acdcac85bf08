"""Lists the migrations that a store lacks, including Django's and django-q2's own."""

from django.db import connection


def migrations() -> list[str]:
    """Return their names. This needs the settings that install every app."""
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    return [str(migration) for migration, _ in plan]
