"""Restoring a server brings back neither rights nor entries that were taken away since."""

import pytest

from tests.memory.sync.conftest import team_server
from tests.memory.sync.machines import Team, settle

pytestmark = pytest.mark.machines


@pytest.fixture(scope="module")
def own_server(tmp_path_factory, empty_store):
    with team_server(tmp_path_factory, empty_store) as server:
        yield server


@pytest.fixture
def team(own_server, client_store, tmp_path_factory):
    return Team(own_server.world, own_server, client_store, tmp_path_factory)


def test_rights_stay_as_they_are_now(team, ana, ben, tmp_path):
    cy, code = team.member("cy"), team.code("dee")
    team.host.run("backup", tmp_path / "backup.zip")
    team.update("ana", "--role", "reader")
    team.update("ben", "--disable")
    team.update("cy", "--remove-project", ".")
    team.machine().run("login", code, "--yes")
    late = team.member("eve")
    before = team.host.json("access", "user", "ls")

    team.host.run("backup", "restore", tmp_path / "backup.zip")
    assert team.host.json("access", "user", "ls") == before
    ana.remember("A reader's idea")
    assert ana.sync()["refused"] == 1
    assert (ben.error("sync"), cy.error("sync")) == ("not_logged_in", "not_found")
    team.machine().run("login", code, "--yes", code=1)
    late.sync()


def test_what_was_withdrawn_or_purged_stays_out(team, ana, ben, tmp_path):
    local, promoted, purged = (
        ana.remember(f"The {bird} code") for bird in ("heron", "ibis", "wren")
    )
    hosts = team.host.remember("The host's own")
    settle(ana, ben)
    team.host.run("backup", tmp_path / "backup.zip")
    later = ana.remember("The stork code")
    settle(ana, ben)
    for uid in (local, later):
        ana.run("context", "edit", uid, "--local")
    ana.run("context", "promote", promoted)
    ana.run("context", "purge", purged, "--yes")
    ana.sync()
    team.host.run("context", "edit", hosts, "--local")

    team.host.run("backup", "restore", tmp_path / "backup.zip")
    assert team.member("cy").held() == []
    ben.sync()
    assert ben.held() == []
    assert team.host.held() == ["The host's own"]
    ana.sync()
    assert ana.held() == ["The heron code", "The ibis code", "The stork code"]
    assert ana.json("sync", "status")["refused"] == 0


@pytest.mark.sqlite
def test_an_author_withdraws_again_from_a_server_that_lost_all_trace(team, ana, ben, tmp_path):
    early = ana.remember("The heron code")
    settle(ana, ben)
    team.host.copy_store(team.host.database, tmp_path / "backup")
    later = ana.remember("The stork code")
    settle(ana, ben)
    ana.run("context", "edit", early, "--local")
    ana.run("context", "promote", later)
    ana.sync()

    team.host.copy_store(tmp_path / "backup", team.host.database)
    settle(ben, ana)
    assert ben.held() == team.host.held() == []
    assert ana.held() == ["The heron code", "The stork code"]
