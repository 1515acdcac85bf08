"""Every test gets a scratch home and an environment built from nothing."""

import gc
import itertools
import os
import signal
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from asgiref.local import Local
from hypothesis import settings

from aisquare_site.cli import startup
from tests import forking, outside, postgres
from tests.serving import serving
from tests.world import World, scratch_env

WITH_RESIDENT = outside.ENVIRON.get("AISQUARE_TEST_RESIDENT") != "0"
# A test with one of these marks starts the installed command. See tests/forking.py.
NEVER_FORKED = {"unforked", "real_client", "install"}
# Each takes ten seconds and half a gigabyte to set up.
MOST_WORKERS = 12
collect_ignore = [] if postgres.IS_CHOSEN else ["memory/store/postgresql"]
# Left to number them, pytest lists all the earlier ones each time.
_homes = itertools.count()

# A shell's background job ignores Ctrl-C, and so would every command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)
# The same goes for a hang-up under nohup. A handler, unlike ignoring it, is not inherited.
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

# At import, since other conftest files import models. The `store` fixture names the database.
with (
    tempfile.TemporaryDirectory() as nowhere,
    mock.patch.dict(os.environ, scratch_env(nowhere), clear=True),
):
    startup.load_django(everything=True)
    from bus import context
    from bus.presence import sessions
    from memory.access.actors import Actor
    from memory.projects import places


def pytest_xdist_auto_num_workers():
    """One more than the cores, since tests often wait: for the disk, a process or a browser."""
    return min((os.cpu_count() or 1) + 1, MOST_WORKERS)


def pytest_collection_modifyitems(config, items):
    """On PostgreSQL, leave out the tests that would only do again what they did on SQLite."""
    if postgres.IS_CHOSEN:
        config.hook.pytest_deselected(items=[item for item in items if not uses_cluster(item)])
        items[:] = filter(uses_cluster, items)


def uses_cluster(item):
    return {"empty_store", "cluster"} & {*item.fixturenames} and not item.get_closest_marker(
        "sqlite"
    )


def pytest_collection_finish():
    # Otherwise every full collection walks all that was imported.
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def cluster():
    with postgres.running() as running:
        yield running


@pytest.fixture(scope="session", autouse=True)
def forks(tmp_path_factory):
    if WITH_RESIDENT and hasattr(os, "fork"):
        with forking.started(scratch_env(tmp_path_factory.mktemp("forks"))) as World.forks:
            yield
    else:
        yield


@pytest.fixture(autouse=True)
def unforked_if_marked(request, monkeypatch):
    if NEVER_FORKED & {mark.name for mark in request.node.iter_markers()}:
        monkeypatch.setattr(World, "forks", None)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp(f"home{next(_homes)}", numbered=False).resolve()
    monkeypatch.chdir(folder)
    with mock.patch.dict(os.environ, scratch_env(folder), clear=True):
        yield folder


@pytest.fixture(scope="session")
def empty_store(request, tmp_path_factory):
    """Migrating takes seconds, so most tests start from a copy."""
    world = World(tmp_path_factory.mktemp("template"))
    world.forks, world.env["AISQUARE_RESIDENT"] = None, "0"
    if not postgres.IS_CHOSEN:
        world.run("project", "list")
        if World.forks:
            World.forks.empty_store = world.database
        return world.database
    cluster = request.getfixturevalue("cluster")
    template = postgres.Template(cluster.create())
    template.cluster = cluster
    world.run("project", "list", env={postgres.URL: template})
    return template


@pytest.fixture
def fresh(home, empty_store):
    """A machine on which aisquare has never run."""
    world = World(home)
    if not WITH_RESIDENT:
        world.env["AISQUARE_RESIDENT"] = "0"
    yield world
    world.stop_residents()


@pytest.fixture
def cold(fresh, empty_store):
    """An empty store, and no resident yet."""
    postgres.furnish(fresh, empty_store)
    url = fresh.env.get(postgres.URL)
    yield fresh
    if url:
        empty_store.cluster.drop(url)


@pytest.fixture
def world(cold):
    """An empty store, with the resident running unless the suite is told otherwise."""
    if WITH_RESIDENT:
        cold.start_resident()
    return cold


@pytest.fixture
def store(cold, monkeypatch):
    """Point this process's Django at the scratch store, to call services directly."""
    from django.db import connection, connections

    from memory.store import location, overrides

    connection.close()
    monkeypatch.chdir(cold.repo)
    if url := cold.env.get(postgres.URL):
        os.environ[postgres.URL] = url
        # anyio's worker threads outlive a test, and would keep its connection for the next one.
        monkeypatch.setattr(connections, "_connections", Local(thread_critical=True))
        with overrides.opened(location.settings()):
            yield cold
    else:
        monkeypatch.setitem(connection.settings_dict, "NAME", Path(cold.database))
        yield cold
        connection.close()


@pytest.fixture
def server(cold):
    """A real `aisquare serve` on a free loopback port."""
    with serving(cold) as running:
        yield running


@pytest.fixture
def place(store):
    return places.locate(store.repo)


@pytest.fixture
def sit(place):
    """Give a person's bus context, or that of a session, which is started if need be."""

    def context_of(session_id="", role=""):
        if session := context.known_session(session_id):
            return context.of_session(session, "cli")
        if not session_id:
            return context.at(Actor(), place)
        new = context.at(Actor("agent", "hook", "claude-code", session_id, role), place)
        sessions.start(new, "startup", "", None)
        return new

    return context_of
