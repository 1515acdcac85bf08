"""A home on a shared file system, imitated by a table of mounts that says so."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import connection

from aisquare_site.ops.doctor import machine
from memory.core.system import filesystems
from memory.store import journal, location, schema

pytestmark = pytest.mark.sqlite


@pytest.fixture
def mount(tmp_path, monkeypatch):
    def as_kind(kind, point):
        (tmp_path / "mounts").write_text(f"/dev/a / ext4 rw\nhost {point} {kind} rw 0 0\n")
        monkeypatch.setattr(filesystems, "MOUNTS", tmp_path / "mounts")

    return as_kind


def uses_log(world):
    with closing(sqlite3.connect(world.database)) as database:
        return journal.uses_log(database)


@pytest.mark.parametrize(
    "kind",
    ["9p", "nfs4", "cifs", "virtiofs", "fuse.virtiofs", "fakeowner", "fuse.grpcfuse", "fuse.sshfs"],
)
def test_shared_file_systems_are_recognised(mount, kind):
    mount(kind, "/my\\040net")
    assert filesystems.unsafe_for_wal(Path("/my net/x")) == kind.removeprefix("fuse.")
    assert filesystems.unsafe_for_wal(Path("/my network")) is None


@pytest.mark.parametrize(("kind", "is_safe"), [("virtiofs", False), ("overlay", True)])
def test_a_new_store_gets_the_log_only_where_it_is_safe(fresh, mount, kind, is_safe):
    mount(kind, fresh.home)
    fresh.data.mkdir()
    with location.connected() as database:
        journal.start(database)
    assert uses_log(fresh) == is_safe


@pytest.mark.slow
def test_a_store_that_was_moved_there_leaves_the_log_and_loses_nothing(store, mount):
    call_command("remember", "Prices are in cents")
    mount("fakeowner", store.home)
    # While another connection is open the mode cannot change, and the doctor says so.
    assert schema.is_current() and uses_log(store)
    assert next(machine.home_folder()).status == "fail"

    connection.close()
    assert schema.is_current() and not uses_log(store)
    assert next(machine.home_folder()).status == "warn"
    assert "FULL" in location.settings()["OPTIONS"]["init_command"]

    # The host, which sees a local disk, keeps that choice, also through a restore.
    backup = store.json("backup", "create")["path"]
    store.run("backup", "restore", backup)
    assert store.texts("search", "cents") == ["Prices are in cents"]
    assert not uses_log(store)

    store.database.unlink()
    store.run("backup", "restore", backup)
    assert uses_log(store)


@pytest.mark.slow
def test_one_claim_has_one_winner_without_the_log(cold):
    with closing(sqlite3.connect(cold.database)) as database:
        database.execute("PRAGMA journal_mode = DELETE")
    cold.start_resident()
    cold.start_team()
    cold.add_task("Wire auth")
    racers = [
        cold.spawn("task", "next", "--claim", "--as", who * 8, env={"AISQUARE_RESIDENT": warm})
        for who, warm in zip("abcd", "0101", strict=True)
    ]
    said = [racer.communicate()[0] for racer in racers]
    assert [racer.returncode for racer in racers] == [0] * 4
    assert sum(b"Wire auth" in out for out in said) == 1 and not uses_log(cold)
