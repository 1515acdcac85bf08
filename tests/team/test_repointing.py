from tests.team.machines import settle


def test_a_repointed_clone_sends_its_team_nothing_until_a_person_joins_it_again(team, ana):
    ana.remember("Of the first client")
    settle(ana)
    first = ana.json("project", "info")["id"]
    ana.git("config", "remote.origin.url", "https://example.com/second/client")
    ana.remember("Of the second client")
    ana.run("sync")
    assert team.host.held() == ["Of the first client"]
    assert ana.error("project", "join", first) == "invalid_state"
    ana.run("project", "join", first, "--yes")
    settle(ana)
    assert sorted(team.host.held()) == ["Of the first client", "Of the second client"]
