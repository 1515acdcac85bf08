"""Only its author takes an entry from the team, and a reader hears at once what they may not do."""

import json

import pytest

from tests.memory.sync.machines import settle

pytestmark = pytest.mark.machines

AGENT = {"env": {"AISQUARE_AGENT": "codex"}}
TAKINGS = [("promote",), ("edit", "--local")]


@pytest.fixture
def shared(ana, ben):
    uid = ana.remember("The port is 80")
    settle(ana, ben)
    return uid


@pytest.mark.parametrize("taking", TAKINGS)
@pytest.mark.parametrize("on_the_server", [False, True])
def test_taking_a_teammates_entry_makes_a_copy(team, ana, ben, shared, taking, on_the_server):
    taker = team.host if on_the_server else ben
    done = taker.run("--json", "context", taking[0], shared, *taking[1:], **AGENT)
    copy = json.loads(done.stdout)
    assert "This is your copy" in done.stderr
    settle(ben, ana)
    assert copy["id"] != shared and (copy["local"] or copy["pool"] == "user")
    assert taker.show(copy["id"])["text"] == "The port is 80"
    assert ana.history(shared) == [("created", "The port is 80")]
    assert list(ana.state()) == list(taker.state()) == [shared]
    taker.run("context", "remove", copy["id"])


@pytest.mark.parametrize("taking", TAKINGS)
def test_editing_it_first_does_not_make_it_ones_own(ana, ben, shared, taking):
    ben.edit(shared, "The port is 81")
    ben.sync()
    ben.run("context", taking[0], shared, *taking[1:])
    assert "stays with the team" in ben.run("sync").stderr
    ana.sync()
    assert list(ana.state()) == list(ben.state()) == [shared]


@pytest.mark.parametrize("how", ["wrote a part", "said the same"])
def test_its_first_author_cannot_take_what_another_wrote_too(ana, ben, how):
    uid = ana.remember("The port is 80")
    if how == "said the same":
        ben.remember("The port is 80")
    settle(ana, ben)
    if how == "wrote a part":
        ben.edit(uid, "The port is 80\nThe host is db1")
        settle(ben, ana)
        ana.edit(uid, "The port is 81\nThe host is db1")
        ana.sync()
    ana.run("context", "promote", uid)
    settle(ana, ben)
    assert list(ana.state()) == list(ben.state()) == [uid]


def test_a_copy_has_the_parts_of_a_page_or_a_rule(ana, ben):
    page = ana.json("wiki", "new", "Deploy", "--body", "Steps", "--type", "entity")["id"]
    rule = ana.json("rule", "add", "Never list", "--on-command", "ls*")["id"]
    settle(ana, ben)
    copies = [ben.json("context", "promote", uid)["id"] for uid in (page, rule)]
    assert ben.json("wiki", "show", copies[0])["type"] == "entity"
    assert {r["id"]: r["on_command"] for r in ben.json("rule", "list")} == {
        rule: ["ls*"],
        copies[1]: ["ls*"],
    }


def test_no_private_entry_takes_the_place_of_a_teammates(ana, ben, shared):
    assert "has this already" in ben.run("remember", "The port is 80", "--local").stderr
    assert ben.error("remember", "It is 81", "--user", "--supersedes", shared) == "not_allowed"
    settle(ben, ana)
    assert ana.held() == ["The port is 80"]


def test_a_reader_is_told_at_once(team, ana, shared):
    ana.run("wiki", "new", "Deploy", "--body", "Use port 80")
    ana.run("wiki", "new", "Hosts", "--body", "db1")
    ana.sync()
    reader = team.member("rea", "reader")
    assert "Only this machine has it" in reader.run("remember", "An idea").stderr
    assert "Only this machine" not in reader.run("remember", "Mine", "--local").stderr
    for command in (
        ("wiki", "replace", "Deploy", "--find", "80", "--replace", "81"),
        ("wiki", "link", "Deploy", "Hosts"),
        ("context", "remove", shared),
    ):
        assert reader.error(*command) == "not_allowed"
    reader.run("context", "promote", shared)
    ana.run("wiki", "replace", "Deploy", "--find", "80", "--replace", "82")
    settle(ana, reader)
    assert reader.json("wiki", "show", "Deploy")["text"] == "Use port 82"


@pytest.mark.parametrize("privately", [("--local",), ("--user",)])
def test_renaming_a_private_page_tells_the_team_nothing(team, ana, ben, privately):
    private = ana.json("wiki", "new", "Plans", "--body", "Mine", *privately)["id"]
    ana.run("wiki", "new", "Index", "--body", "See [[Plans]].")
    ana.run("wiki", "link", "Index", "Plans")
    ana.run("wiki", "rename", "Plans", "Leaving for Initech")
    settle(ana, ben)
    assert not ben.files_holding("Initech")
    assert ana.json("wiki", "show", "Plans")["id"] == private
