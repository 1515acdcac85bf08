import socket

import pytest

from memory.models import Project
from memory.store import schema
from tests import postgres
from tests.inprocess import InProcess
from tests.postgres import PASSWORD, URL


def test_each_fault_of_the_address_is_named_and_the_password_is_not(cold, cluster):
    good = cold.env[URL]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        cases = {
            good.replace("postgresql", "mysql"): "does not start with",
            good.replace(PASSWORD, f"{PASSWORD}%zz"): "cannot be read",
            good.replace(PASSWORD, f"a@{PASSWORD}"): "stray @",
            good.replace(PASSWORD, f"{PASSWORD}/{PASSWORD}"): "stray @",
            good.rpartition("/")[0]: "names no database",
            good.replace(PASSWORD, f"{PASSWORD}2"): "Correct the user and password",
            f"{good}_gone": "createdb",
            good.replace(f":{cluster.port}/", f":{closed.getsockname()[1]}/"): "Check that it runs",
            cluster.create(options="ENCODING 'LATIN1' LOCALE 'C'"): "--encoding UTF8",
        }
        for url, fix in cases.items():
            done = cold.run("remember", "x", "-v", env={URL: url}, code=1)
            assert fix in done.stderr
            assert PASSWORD not in done.stdout + done.stderr
    assert not cold.database.exists() and not cold.residents()


def test_doctor_and_hooks_report_a_database_that_is_away(cold):
    away = {URL: cold.env[URL] + "_gone", "AISQUARE_RESIDENT": "0"}
    assert "does not exist" in cold.start(env=away)
    assert "createdb" in cold.run("doctor", env=away, code=1).stdout
    assert "wrote, read and searched PostgreSQL" in cold.run("doctor").stdout


def test_first_runs_from_several_homes_migrate_once(fresh, cluster, home):
    url = cluster.create()
    envs = [
        {URL: url, "AISQUARE_HOME": str(home / name), "AISQUARE_RESIDENT": "0"} for name in "abc"
    ]
    racing = [fresh.spawn("remember", f"from {n}", env=env) for n, env in enumerate(envs)]
    assert [(one.communicate()[1], one.returncode) for one in racing] == [(b"", 0)] * 3
    assert len(fresh.texts("list", env=envs[0])) == 3


def test_an_older_store_is_backed_up_and_migrated_and_a_newer_one_refused(cold):
    cold.env["AISQUARE_RESIDENT"] = "0"
    cold.run("manage", "migrate", "memory", "0003")
    cold.remember("after")
    assert list(cold.data.glob("backups/before-migration-*.sqlite3"))
    future = "INSERT INTO django_migrations (app, name, applied) VALUES ('bus', '9999', now())"
    postgres.ask(cold.env[URL], future)
    assert cold.error("context", "list") == "store_too_new"


def test_callers_with_different_databases_share_no_resident(world, empty_store, cluster):
    other, in_file = {URL: cluster.create(empty_store)}, {URL: ""}
    for number, env in enumerate([{}, other, in_file] * 2):
        world.remember(f"note {number % 3}", env=env)
    assert [world.texts("list", env=env) for env in ({}, other, in_file)] == [
        [f"note {number}"] for number in range(3)
    ]
    assert "the resident" in world.run("context", "list", "-v").stderr


def test_a_connection_that_was_ended_is_opened_again(store, cluster):
    here = InProcess(store)
    here.remember("before")
    cluster.ask(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
        f" WHERE datname = '{store.env[URL].rpartition('/')[2]}'"
    )
    here.remember("after")
    assert len(here.texts("list")) == 2 and schema.is_current()


def test_a_purge_says_what_it_cannot_reach(store):
    here = InProcess(store)
    uid = here.remember("the launch is on the ninth")
    assert "write-ahead log" in here.run("context", "purge", uid, "--json").stdout
    for table in ("memory_entry", "memory_revision", "memory_search"):
        assert postgres.ask(store.env[URL], f"SELECT count(*) FROM {table}") == [(0,)]


@pytest.mark.parametrize("word", ["nul\0", "\ud800"])
def test_text_that_postgresql_cannot_hold_finds_nothing(store, word):
    assert not Project.objects.filter(name=word).exists()
