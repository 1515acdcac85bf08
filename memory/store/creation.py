"""Makes the tables of an empty SQLite store."""

from collections.abc import Iterable
from pathlib import Path

from django.apps import apps
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations import Migration, RunPython
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from memory.store import location, overrides

# It makes what no model describes: the first user, and the search tables. Other `RunPython` steps
# only change rows, and a new store has none.
FIRST_ROWS = "memory.0002_owner_and_search"


def create(migrations: Iterable[Migration]) -> None:
    """Make the tables straight from the models, and record `migrations` as applied.

    The first command or hook in a new home takes 0.7 s of CPU this way, and 7 s if it replays the
    migrations. A test keeps the result equal to that of the migrations.
    """
    _create_tables(migrations)
    emit_post_migrate_signal(0, False, connection.alias)


def _create_tables(migrations: Iterable[Migration]) -> None:
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
    with connection.schema_editor() as editor:
        for migration in migrations:
            for step in migration.operations:
                if isinstance(step, RunPython) and str(migration) == FIRST_ROWS:
                    step.code(apps, editor)  # type: ignore[arg-type]
            recorder.record_applied(migration.app_label, migration.name)


def create_at(file: Path, applied: set[tuple[str, str]]) -> None:
    """Give a file the tables of the `applied` migrations, to copy a store that may be behind."""
    with overrides.opened(location.file_settings(file)):
        executor = MigrationExecutor(connection)
        graph = executor.loader.graph
        order = (node for leaf in graph.leaf_nodes() for node in graph.forwards_plan(leaf))
        plan = [(graph.nodes[node], False) for node in dict.fromkeys(order) if node in applied]
        if len(plan) == len(graph.nodes):
            _create_tables(migration for migration, _ in plan)
        else:
            executor.migrate([], plan)
