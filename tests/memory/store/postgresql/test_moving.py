"""Backups cross between the two databases."""

import os
import secrets
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from memory.models import Checkout, Project, Tag
from memory.store import location, overrides
from memory.store.postgresql import dumps, metadata
from tests.inprocess import InProcess
from tests.postgres import URL, ask
from tests.promises import formats
from tests.world import World

STORED = list(formats.FOLDER.iterdir())
# A restore leaves these to the home, and marks snapshots as in doubt.
NOT_CARRIED = ("django_q_", "django_session", "memory_receipt", "snapshots_snapshot")
NOT_ROWS = ("memory_search", "memory_log", "memory_turn_search", "sqlite_")


def rows_of(backup):
    store = zipfile.ZipFile(backup).extract("aisquare.sqlite3", backup.with_suffix(""))
    with closing(sqlite3.connect(store)) as database:
        database.row_factory = sqlite3.Row
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {
            name: sorted(repr(sorted(dict(row).items())) for row in rows)
            for (name,) in tables
            if not name.startswith(NOT_CARRIED + NOT_ROWS)
            for rows in [database.execute(f"SELECT * FROM {name}")]
        }


@pytest.mark.parametrize("folder", [min(STORED), max(STORED)], ids=lambda one: one.name)
def test_a_released_store_moves_to_postgresql_and_back_whole(fresh, cluster, home, folder):
    fresh.env["AISQUARE_RESIDENT"] = "0"
    shutil.copytree(folder, fresh.data)
    fresh.remember("Deploys wait for Tuesday", "--user")
    fresh.run("backup", first := home / "first.zip")

    server, back = World(home / "server"), World(home / "back")
    server.env |= {URL: cluster.create(), "AISQUARE_RESIDENT": "0"}
    back.env["AISQUARE_RESIDENT"] = "0"
    server.run("backup", "restore", first)
    server.run("backup", second := home / "second.zip")
    assert rows_of(second) == rows_of(first)

    back.run("backup", "restore", second)
    for world in (server, back):
        world.remember("Deploys are announced", "--user")
        assert len(world.texts("search", "deploys tuesday announced")) >= 2


def as_released(folder, url, world):
    """Give an empty database the tables and rows that the folder's release would have stored."""
    os.environ[URL] = url
    stored = shutil.copy(folder / formats.STORE, world.repo / "released.sqlite3")
    with closing(sqlite3.connect(stored)) as copy, overrides.opened(location.settings()):
        with location.connected() as database:
            metadata.prepare(database)
        applied = set(copy.execute("SELECT app, name FROM django_migrations"))
        executor = MigrationExecutor(connection)
        plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
        executor.migrate(
            [], [step for step in plan if (step[0].app_label, step[0].name) in applied]
        )
        with transaction.atomic():
            dumps.load(copy)


def test_a_released_store_in_postgresql_is_migrated_whole(fresh, cluster):
    """Format 1 had no PostgreSQL."""
    folder = formats.FOLDER / "2"
    fresh.env |= {URL: cluster.create(), "AISQUARE_RESIDENT": "0", "AISQUARE_PROJECT": "shop"}
    as_released(folder, fresh.env[URL], fresh)
    expected = formats.expected_of(folder)
    for line in ("context list --status all", "task list", "wiki list", "rule list"):
        answer = expected["reads"][line]
        assert formats.like(fresh.json(*line.split()), answer) == answer, line
    for table, rows in expected["rows"].items():
        if not table.startswith(NOT_ROWS):
            assert ask(fresh.env[URL], f"SELECT count(*) FROM {table}") == [(rows,)], table


def test_values_that_only_sqlite_would_take_are_kept(store):
    InProcess(store).remember("anything", "--tag", "a")
    long = secrets.token_hex(2_000)
    Checkout.objects.create(project=Project.objects.get(), path=long, remote=long)
    Tag.objects.update(name="ß" * 600)
    assert Checkout.objects.get(path=long, remote=long)
    assert len(Tag.objects.get().name) == 600


def test_a_name_beyond_ascii_matches_itself_whatever_its_case(store):
    Project.objects.create(pk="prj_1", name="Café Одесса")
    for typed in ("Café Одесса", "CAFé Одесса"):
        assert Project.objects.filter(name__iexact=typed, name__icontains=typed[2:]).exists()
