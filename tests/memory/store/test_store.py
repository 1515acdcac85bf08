import json
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.outside import CHECKOUT

pytestmark = pytest.mark.slow

# Runs a command in a process that kills itself at its Nth statement.
DYING = """
import itertools, os, sys
from django.db.backends.signals import connection_created

countdown = itertools.count(int(sys.argv.pop(1)), -1)

def watch(connection, **_):
    connection.connection.set_trace_callback(lambda sql: next(countdown) or os.kill(os.getpid(), 9))

connection_created.connect(watch)
from aisquare_site.launcher import main
sys.exit(main())
"""
LATER_MIGRATION = """
from django.db import migrations, models

class Migration(migrations.Migration):
    dependencies = [("memory", "{latest}")]
    field = models.IntegerField(default=0, db_index=True)
    operations = [migrations.AddField("entry", "later", field)]
"""


def killed_at(world, statement, *words, cwd=None):
    command = [sys.executable, "-c", DYING, str(statement), *map(str, words)]
    env = world.env | {"AISQUARE_RESIDENT": "0"}
    done = subprocess.run(command, env=env, cwd=cwd or world.repo, capture_output=True)
    assert done.returncode in (0, -9), done.stderr
    return done.returncode == -9


def count(world, rows):
    with closing(sqlite3.connect(world.database)) as database:
        return database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]


@pytest.mark.unforked
def test_twenty_first_runs_at_once_all_succeed(fresh):
    runs = [fresh.spawn("remember", f"fact {number}") for number in range(20)]
    assert [(run.communicate()[1], run.returncode) for run in runs] == [(b"", 0)] * 20
    assert len(fresh.texts("list")) == 20
    assert len(fresh.json("project", "list")) == 1


def shape_of(database):
    """Tables, columns, keys and indexes, in any order, and the rows that a store starts with."""
    with closing(sqlite3.connect(database)) as db:
        shape = set(db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'index'"))
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            shape |= {(table, *row[1:]) for row in db.execute(f"PRAGMA table_info({table})")}
            shape |= {(table, *row[2:]) for row in db.execute(f"PRAGMA foreign_key_list({table})")}
        return shape.union(
            db.execute("SELECT app, name FROM django_migrations"),
            db.execute("SELECT id, username, password, is_superuser, role FROM memory_user"),
            db.execute("SELECT codename FROM auth_permission"),
        )


def test_a_new_store_is_what_the_migrations_make(cold):
    (replayed := cold.home / "replayed").mkdir()
    env = {"AISQUARE_HOME": str(replayed), "DJANGO_SETTINGS_MODULE": "aisquare_site.settings.web"}
    subprocess.run([sys.executable, "-m", "django", "migrate"], env=cold.env | env, check=True)
    assert shape_of(cold.database) == shape_of(replayed / cold.database.name)


def test_a_kill_leaves_no_task_without_its_event(cold):
    statement = 0
    while killed_at(cold, statement := statement + 4, "task", "add", "Wire auth"):
        assert count(cold, "bus_task") == count(cold, "bus_event")
    assert statement > 8
    assert count(cold, "bus_task") == count(cold, "bus_event") == 1


def test_a_kill_leaves_no_import_half_applied(cold):
    file = cold.home / "facts.json"
    file.write_text(json.dumps([f"fact {number}" for number in range(1200)]))
    for statement in random.Random(0).sample(range(20, 1200), 3):
        assert killed_at(cold, statement, "context", "import", file)
        assert count(cold, "memory_entry") == count(cold, "memory_search") == 0


@pytest.fixture
def later_version(cold):
    root = cold.home / "later"
    for package in ("aisquare_site", "memory", "bus", "snapshots"):
        shutil.copytree(CHECKOUT / package, root / package)
    latest = max(root.glob("memory/migrations/0*.py")).stem
    (root / "memory/migrations/9000_later.py").write_text(LATER_MIGRATION.format(latest=latest))
    return root


def test_a_migration_killed_at_any_step_loses_nothing(cold, later_version):
    cold.env["AISQUARE_RESIDENT"] = "0"
    cold.remember("kept through it all")
    statement = 0
    while killed_at(cold, statement := statement + 12, "log", cwd=later_version):
        if not count(cold, "django_migrations WHERE name = '9000_later'"):
            assert cold.texts("search", "kept") == ["kept through it all"]
    assert statement > 24
    assert count(cold, "memory_entry WHERE later = 0") == 1
    assert count(cold, "memory_search WHERE memory_search MATCH 'kept'") == 1
    assert cold.error("log") == "store_too_new"
    shutil.copy(max(cold.data.glob("backups/*.sqlite3")), cold.database)
    assert cold.texts("list") == ["kept through it all"]
