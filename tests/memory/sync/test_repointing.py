import pytest

from tests.memory.sync.machines import settle

pytestmark = pytest.mark.machines


def in_project(machine):
    """Other tests share the server, and fill its user pool."""
    return sorted(record["text"] for record in machine.state().values())


def test_a_repointed_clone_sends_its_team_nothing_until_a_person_joins_it_again(team, ana):
    ana.remember("Of the first client")
    settle(ana)
    first = ana.json("project", "info")["id"]
    ana.git("config", "remote.origin.url", "https://example.com/second/client")
    ana.remember("Of the second client")
    ana.run("sync")
    assert in_project(team.host) == ["Of the first client"]
    assert ana.error("project", "join", first) == "invalid_state"
    ana.run("project", "join", first, "--yes")
    settle(ana)
    assert in_project(team.host) == ["Of the first client", "Of the second client"]
