from typing import Any

from django.db import migrations

COLUMNS = "id bigint PRIMARY KEY, length integer NOT NULL, words tsvector NOT NULL"
WITH_TEXT = f"{COLUMNS}, title text NOT NULL, body text NOT NULL, labels text NOT NULL"
TABLES = {"memory_search": WITH_TEXT, "memory_log": WITH_TEXT, "memory_turn_search": COLUMNS}


def create_indexes(apps: Any, schema_editor: Any) -> None:
    if schema_editor.connection.vendor != "postgresql":
        return
    for table, columns in TABLES.items():
        schema_editor.execute(f"CREATE TABLE {table} ({columns})")
        # Every search reads the whole list of pending rows, so it is kept short.
        schema_editor.execute(
            f"CREATE INDEX {table}_words ON {table} USING gin (words)"
            " WITH (gin_pending_list_limit = 128)"
        )


class Migration(migrations.Migration):
    dependencies = [("memory", "0002_owner_and_search")]

    operations = [migrations.RunPython(create_indexes)]
