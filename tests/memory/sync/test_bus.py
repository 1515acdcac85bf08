"""The shared bus, through `login`, `sync` and `logout`. tests/bus/remote has its own cases."""

import pytest

from bus.distill import batches

pytestmark = pytest.mark.machines


def test_login_shares_the_bus_and_logout_leaves_it_local(team, ben):
    ana = team.machine()
    first = ana.add_task("Wire auth")
    done = ana.run("login", "--yes", team.code("ana"))
    assert "1 task" in done.stdout + done.stderr
    ben.run("task", "claim", first)
    assert ana.error("task", "claim", first) == "claim_lost"

    ana.run("logout")
    second = ana.add_task("Ship it")
    assert len(ben.json("task", "list")) == 1
    team.member("ana", machine=ana)
    assert [task["id"] for task in ben.json("task", "list")] == [first, second]


def test_a_decision_is_recalled_once_before_and_after_its_entry_arrives(team, ana, ben):
    def authors():
        return [found["author"] for found in ben.json("recall", "coupons")["results"]]

    ana.run("note", "Coupons expire at midnight", "--kind", "decision")
    project = team.host.json("project", "info")["id"]
    with team.host.opened():
        list(batches.distil(project))
    ben.run("team", "log")
    assert authors() == [ana.user]
    ben.sync()
    assert authors() == [ana.user]
    assert ben.held() == ["Coupons expire at midnight"]
