from contextlib import contextmanager

import pytest

from tests import postgres
from tests.memory.sync.machines import Machine, Team
from tests.serving import serving
from tests.world import World


@pytest.fixture(scope="session")
def client_store(empty_store, tmp_path_factory):
    """Clients are on SQLite, whichever database the server has."""
    if not postgres.IS_CHOSEN:
        return empty_store
    world = World(tmp_path_factory.mktemp("template"))
    world.run("project", "list", env={"AISQUARE_RESIDENT": "0"})
    return world.database


@contextmanager
def team_server(folders, empty_store):
    host = World(folders.mktemp("host").resolve())
    host.env["AISQUARE_RESIDENT"] = "0"
    postgres.furnish(host, empty_store)
    Machine(host).run("access", "init")
    with serving(host) as server:
        yield server


@pytest.fixture(scope="package")
def shared_server(tmp_path_factory, empty_store):
    with team_server(tmp_path_factory, empty_store) as server:
        yield server


@pytest.fixture
def team(shared_server, client_store, tmp_path_factory):
    """A server after `access init`, and a repository that it does not have yet."""
    return Team(shared_server.world, shared_server, client_store, tmp_path_factory)


@pytest.fixture
def ana(team):
    return team.member("ana")


@pytest.fixture
def ben(team):
    return team.member("ben")
