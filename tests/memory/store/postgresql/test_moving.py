"""Backups cross between the two databases."""

import secrets
import shutil
import sqlite3
import zipfile
from contextlib import closing

from memory.models import Checkout, Project, Tag
from tests.inprocess import InProcess
from tests.outside import CHECKOUT
from tests.postgres import URL
from tests.world import World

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


def test_a_released_store_moves_to_postgresql_and_back_whole(fresh, cluster, home):
    fresh.env["AISQUARE_RESIDENT"] = "0"
    shutil.copytree(max((CHECKOUT / "tests/promises/formats").iterdir()), fresh.data)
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
