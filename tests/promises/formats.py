"""Stored homes: a team's host in a format's folder, and one of its members in `member/`."""

import hashlib
import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from memory.store import schema
from tests.outside import CHECKOUT
from tests.world import World

FOLDER = Path(__file__).with_name("formats")
STORE = "aisquare.sqlite3"
NEVER_FILLED = {
    "memory_user_groups": "Django's user model brings it, and roles take its place.",
    "memory_user_user_permissions": "The same.",
    "memory_receipt": "Its rows last for minutes.",
}
# Reads whose answers a stored home must give again, in every later version.
READS = (
    "context list --status all",
    "context search cents",
    "log",
    "why",
    "project list",
    "task list",
    "team log",
    "config list",
    "rule list",
    "wiki list",
    "skill show flaky-tests",
    "access user ls",
)
MEMBERS_READS = ("context list --status all", "context search cents", "project list")
# Later versions may tune a score, and a page goes stale as the years pass.
DRIFTING = {"score", "freshness"}


def like(found, expected):
    """`found`, less the keys that later versions have added and the values that may drift."""
    if isinstance(expected, dict) and isinstance(found, dict):
        kept = {key: like(found[key], value) for key, value in expected.items() if key in found}
        return kept | {key: expected[key] for key in kept.keys() & DRIFTING}
    if isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        return list(map(like, found, expected))
    return found


def migration_digests():
    return {
        file.relative_to(CHECKOUT).as_posix(): hashlib.sha256(file.read_text().encode()).hexdigest()
        for file in schema.migration_files()
    }


def expected_of(folder):
    return json.loads((folder / "expected.json").read_text())


def row_counts(database):
    with closing(sqlite3.connect(database)) as db:
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {
            table: db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
            for (table,) in tables
            if table.partition("_")[0] in schema.app_labels()
            and not table.startswith(("memory_search_", "memory_log_"))
            and table != "memory_receipt"
        }


def lacking(databases):
    """The tables, and the kinds and statuses of entries and tasks, that none of them has."""
    from django.apps import apps

    from bus.models import Task
    from memory.models import Entry

    models = apps.get_models(include_auto_created=True)
    wanted = {
        model._meta.db_table for model in models if model._meta.app_label in schema.app_labels()
    }
    fields = [Entry._meta.get_field(name) for name in ("kind", "status", "author_kind")]
    fields.append(Task._meta.get_field("status"))
    wanted |= {f"{field} {value}" for field in fields for value, _ in field.choices}
    for database in databases:
        wanted -= {table for table, rows in row_counts(database).items() if rows}
        with closing(sqlite3.connect(database)) as db:
            for field in fields:
                values = db.execute(f"SELECT {field.column} FROM {field.model._meta.db_table}")
                wanted -= {f"{field} {value}" for (value,) in values}
    return sorted(wanted - NEVER_FILLED.keys())


def move_in(folder, world):
    world.data.mkdir(0o700)
    for file in filter(Path.is_file, (folder / STORE, folder / "config.toml")):
        shutil.copy(file, world.data)
    world.env["AISQUARE_PROJECT"] = "shop"


def store(homes, folder):
    host, member = homes
    missing = lacking(world.database for world in homes)
    assert not missing, f"The scenario leaves these out: {missing}"
    folder.mkdir()
    try:
        _store_home(host, folder, READS)
        _store_home(member, folder / "member", MEMBERS_READS)
        stored = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
        found = [private for private in _private(homes) if private.encode() in stored]
        assert not found, f"A stored home would hold {found}"
    except BaseException:
        shutil.rmtree(folder)
        raise


def _store_home(world, folder, reads):
    """Only the store and the settings: tokens and keys stay behind."""
    folder.mkdir(exist_ok=True)
    with closing(sqlite3.connect(world.database)) as db:
        db.execute("VACUUM INTO ?", [str(folder / STORE)])
    if (config := world.data / "config.toml").exists():
        (folder / config.name).write_bytes(config.read_bytes())
    with tempfile.TemporaryDirectory() as home:
        move_in(folder, copy := World(home))
        copy.env["AISQUARE_RESIDENT"] = "0"
        answers = {line: copy.json(*line.split()) for line in reads}
        rows = row_counts(copy.database)
    expected = {"migrations": migration_digests(), "rows": rows, "reads": answers}
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


def _private(homes):
    yield from (str(CHECKOUT), sys.executable)
    for world in homes:
        secrets = (world.data / "secret-key", world.data / "serve-token")
        yield from (file.read_text().strip() for file in secrets if file.exists())
        for login in world.data.glob("logins/*.json"):
            yield json.loads(login.read_text())["token"]
