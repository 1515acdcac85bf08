import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connection

from aisquare_site.transfer.backups import creation
from aisquare_site.transfer.models import Connector, Provenance
from bus.models import Session
from memory.accounts import keys
from memory.models import Entry
from memory.store import schema
from memory.store.changes import store_key
from memory.sync.models import Listing
from tests.promises import formats
from tests.world import CODER, PLANNER, World, inside, wait_until


@pytest.fixture
def backup(cli, home):
    """It holds "before" and the default pool `user`. The home has since moved on."""
    cli("remember", "before")
    cli("config", "set", "default_pool", "user")
    cli("backup", file := home / "copy.zip")
    cli("config", "set", "default_pool", "project")
    cli("remember", "after")
    return file


def state(cli):
    return sorted(cli.listed()), cli("config", "get", "default_pool")["default_pool"]


THEN, NOW = (["before"], "user"), (["after", "before"], "project")


def test_a_restore_brings_everything_back_and_can_be_undone(cli, backup):
    assert backup.stat().st_mode & 0o777 == 0o600
    manifest = json.loads(zipfile.ZipFile(backup).read("manifest.json"))
    assert (manifest["version"], manifest["store"]["rows"]["memory_entry"]) == (1, 1)
    cached_under, last_pk = store_key(), Entry.objects.latest("pk").pk
    token = keys.owner_token()
    done = cli("backup", "restore", backup)
    assert state(cli) == THEN
    assert not cli("context", "search", "after")
    assert store_key() != cached_under
    assert keys.authenticate(token)
    cli("remember", "later")
    assert Entry.objects.latest("pk").pk > last_pk
    cli("backup", "restore", done["previous"])
    assert state(cli) == NOW
    assert len(cli("backup", "list")) == 3


@pytest.mark.sqlite
def test_only_a_backup_is_written_over_unasked(cli, backup, home):
    (letter := home / "letter.txt").write_text("Dear")
    for target in (letter, cli.world.database, home / "no/such/folder.zip", f"{home}/new/"):
        assert cli.error("backup", target) == "invalid_file"
    assert cli.error("backup", cli.world.database, "--force") == "invalid_file"
    assert letter.read_text() == "Dear"
    assert cli("backup", backup)["entries"] == cli("backup", "--force", letter)["entries"] == 2
    assert Path(cli("backup", home)["path"]).parent == home


def repacked(file, change):
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest, members)
    with zipfile.ZipFile(other := file.with_name("other.zip"), "w") as archive:
        for member in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(*member)
    return other.read_bytes()


def test_a_bad_file_changes_nothing(cli, backup, home):
    def with_stranger(manifest, members):
        manifest["sha256"]["../x"], members["../x"] = "", b""

    good, bad = backup.read_bytes(), home / "bad"
    with closing(sqlite3.connect(foreign := home / "foreign.db")) as database:
        database.execute("CREATE TABLE t (x)")
    for data in (
        *(b"", b"hello", good[: len(good) // 2], good[:-5], good[500:], foreign.read_bytes()),
        good.replace(b"before", b"beforE"),
        repacked(backup, lambda _, members: members.update({"config.toml": b""})),
        repacked(backup, lambda manifest, _: manifest.update(version="one")),
        repacked(backup, with_stranger),
        zipfile.ZipFile(backup).read("aisquare.sqlite3")[:50_000],
    ):
        bad.write_bytes(data)
        assert cli.error("backup", "restore", bad) == "invalid_file"
    bad.write_bytes(repacked(backup, lambda manifest, _: manifest.update(version=2)))
    assert cli.error("backup", "restore", bad) == "store_too_new"
    bad.write_bytes(zipfile.ZipFile(backup).read("aisquare.sqlite3"))
    with closing(sqlite3.connect(bad)) as database, database:
        database.execute("INSERT INTO django_migrations VALUES (999, 'memory', '9999_x', '')")
    assert cli.error("backup", "restore", bad) == "store_too_new"
    assert cli.error("backup", "restore", backup, env=inside(CODER)) == "not_allowed"
    assert state(cli) == NOW
    assert not (cli.world.data / "restoring").exists()


@pytest.mark.sqlite
def test_an_older_backup_is_migrated(cli, store, home):
    cli("remember", "before")
    with closing(sqlite3.connect(store.database)) as database, database:
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'snapshots_%'"
        for (table,) in database.execute(tables).fetchall():
            database.execute(f"DROP TABLE {table}")
        database.execute("DELETE FROM django_migrations WHERE app = 'snapshots'")
    assert cli("backup", "restore", cli("backup")["path"])["migrated"]
    assert schema.is_current()
    assert cli.listed() == ["before"]


@pytest.mark.thorough
def test_a_store_from_before_the_models_changed_apps_restores_whole(cli, home):
    stored = formats.FOLDER / "2"
    assert cli("backup", "restore", shutil.copy(stored / formats.STORE, home))["migrated"]
    rows = json.loads(zipfile.ZipFile(cli("backup")["path"]).read("manifest.json"))["store"]["rows"]
    before = formats.row_counts(stored / formats.STORE)
    for model in (Entry, Connector, Provenance, Listing):
        table = model._meta.db_table
        assert model.objects.count() == rows[table] == before[table] > 0


@pytest.mark.slow
@pytest.mark.sqlite
def test_a_restore_straight_after_an_upgrade_brings_back_no_revoked_key(tmp_path):
    formats.move_in(stored := formats.FOLDER / "3", world := World(tmp_path))
    world.env["AISQUARE_RESIDENT"] = "0"
    with closing(sqlite3.connect(world.database)) as database, database:
        assert database.execute("DELETE FROM memory_invitation").rowcount
    world.run("backup", "restore", shutil.copy(stored / formats.STORE, tmp_path))
    assert formats.row_counts(world.database)["memory_invitation"] == 0


@pytest.mark.parametrize("start", [0, 4_096 * 5])
@pytest.mark.sqlite
def test_it_restores_over_a_damaged_store(cli, backup, store, start):
    connection.close()
    with store.database.open("r+b") as file:
        file.seek(start)
        file.write(b"junk" * 20_000)
    damaged = store.database.read_bytes()
    assert cli.error("backup") == "store_corrupt"
    kept = Path(cli("backup", "restore", backup)["previous"])
    assert (kept / "aisquare.sqlite3").read_bytes() == damaged
    assert state(cli) == THEN


def test_it_restores_into_an_empty_home(cli, backup, tmp_path):
    new = World(tmp_path)
    new.env["AISQUARE_RESIDENT"] = "0"
    assert new.json("backup", "restore", backup)["previous"] is None
    assert new.texts("search", "before", cwd=cli.world.repo) == ["before"]
    assert "user" in (new.data / "config.toml").read_text()
    assert [p.stat().st_mode & 0o777 for p in (new.data, new.database)] == [0o700, 0o600]


@pytest.mark.parametrize(
    ("victim", "expected"), [("home_state.carry", NOW), ("restores._put_in_place", THEN)]
)
@pytest.mark.thorough
def test_a_killed_restore_is_all_or_nothing(cli, backup, store, victim, expected):
    script = (
        "import os; from aisquare_site.cli import startup; startup.load_django(everything=True);"
        "from aisquare_site.transfer.backups import home_state;"
        "from memory.store import restores;"
        "from aisquare_site.cli import dispatch;"
        f"{victim} = lambda *_: os.kill(os.getpid(), 9);"
        f"dispatch.run('backup', ['restore', {str(backup)!r}])"
    )
    done = subprocess.run([sys.executable, "-c", script], env=store.env)
    assert done.returncode == -signal.SIGKILL
    store.run("config", "list")
    assert state(cli) == expected
    assert not (store.data / "restoring").exists()


@pytest.mark.sqlite
def test_no_write_falls_between_the_kept_copy_and_the_restore(cli, backup, store, monkeypatch):
    def back_up(**options):
        other = sqlite3.connect(store.database, timeout=0)
        with closing(other), pytest.raises(sqlite3.OperationalError, match="locked"):
            other.execute("BEGIN IMMEDIATE")
        return real(**options)

    real = creation.back_up
    monkeypatch.setattr(creation, "back_up", back_up)
    assert cli("backup", "restore", backup)["previous"]


def test_a_purge_names_the_backups(cli, backup, home):
    cli("backup", moved := home / "moved.zip")
    moved.unlink()
    own = cli("backup")["path"]
    said = str(cli("context", "purge", Entry.objects.get(text="after").uid, "--yes"))
    assert own in said
    assert str(moved) in said
    assert str(backup) not in said


def test_agents_carry_on_through_a_restore(cli, world):
    world.start(PLANNER, "planner")
    file = cli("backup")["path"]
    world.start(CODER, "coder")
    for number in range(3):
        cli("note", f"lost {number}")
    world.prompt(CODER)
    with world.spawn("--json", "task", "next", "--wait", "60", env=inside(CODER)) as waiter:
        cli("backup", "restore", file)
        cli("note", "fresh news", "--to", "coder")
        assert "fresh news" in world.prompt(CODER)
        task = world.add_task("Carry on")
        assert json.loads(waiter.communicate(timeout=60)[0])["id"] == task
    assert Session.objects.get(pk=CODER).role == "coder"
    assert "lost" not in world.run("team", "log").stdout


def test_a_sleeping_agent_is_still_woken(cli, world):
    world.start(PLANNER, "planner")
    file = cli("backup")["path"]
    world.start(CODER, "coder")
    world.hook("stop")
    with world.spawn("hook", "wait", env={"CLAUDE_CODE_SESSION_ATTENDED": "1"}) as waiter:
        try:
            waiter.stdin.write(json.dumps({"session_id": CODER}).encode())
            waiter.stdin.close()
            wait_until(lambda: Session.objects.get(pk=CODER).waiter)
            cli("backup", "restore", file)
            world.add_task("Wire auth")
            assert b"Wire auth" in waiter.stderr.read()
        finally:
            waiter.kill()
