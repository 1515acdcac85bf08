"""Two members change one entry apart, and both changes are kept."""

import random

import pytest

from tests.memory.sync.machines import cut_off, settle

pytestmark = pytest.mark.machines

PAGE = "## Ports\n\nThe port is 80.\n\n## Hosts\n\nThe host is db1.\n"
AGENT = {"env": {"AISQUARE_AGENT": "codex"}}


@pytest.fixture
def page(ana, ben):
    uid = ana.json("wiki", "new", "Deploy", "--body", PAGE)["id"]
    settle(ana, ben)
    return uid


def swap(machine, uid, old, new, **options):
    text = machine.show(uid)["text"].replace(old, new)
    machine.run("context", "edit", uid, "--text", text, **options)


def settled(uid, *machines, conflicts=0):
    settle(*machines)
    for machine in machines:
        assert machine.state() == machines[0].state()
        assert machine.json("sync", "status")["conflicts"] == conflicts
    return machines[0].show(uid)


def test_edits_to_different_sections_both_land(ana, ben, page):
    swap(ana, page, "80", "81", **AGENT)
    swap(ben, page, "db1", "db2")
    entry = settled(page, ana, ben)
    assert entry["text"] == PAGE.replace("80", "81").replace("db1", "db2")
    assert entry["author_kind"] == "agent"


@pytest.mark.parametrize("tagger_first", [True, False])
def test_a_tag_undoes_no_correction(ana, ben, tagger_first):
    uid = ben.remember("The port is 80", "--tag", "old")
    settle(ben, ana)
    ana.run("context", "edit", uid, "--text", "The port is 81", "--add-tag", "net")
    ben.run("context", "edit", uid, "--add-tag", "infra")
    settled(uid, *[ben, ana][:: 1 if tagger_first else -1])
    entry = ben.show(uid)
    assert (entry["text"], entry["author"]) == ("The port is 81", ana.user)
    assert {"net", "infra"} <= set(entry["tags"])


def test_a_rename_undoes_no_edit_of_a_page_that_links_to_it(ana, ben, page):
    index = ana.json("wiki", "new", "Index", "--body", "See [[Deploy]].\n\nOwner: Ana")["id"]
    settle(ana, ben)
    swap(ben, index, "Ana", "Ben")
    swap(ben, page, "80", "81")
    ana.run("wiki", "rename", "Deploy", "Release")
    assert settled(index, ben, ana)["text"] == "See [[Release]].\n\nOwner: Ben"
    renamed = ben.json("wiki", "show", "release")
    assert (renamed["title"], renamed["text"]) == ("Release", PAGE.replace("80", "81"))


def test_globs_and_words_of_a_rule_merge(ana, ben):
    uid = ana.json("rule", "add", "Never push", "--on-command", "git push*")["id"]
    settle(ana, ben)
    ana.run("rule", "edit", uid, "--on-path", "dist/**")
    ben.edit(uid, "Never push on Fridays")
    assert settled(uid, ana, ben)["text"] == "Never push on Fridays"
    assert ben.state()[uid]["rule"]["on_path"] == ["dist/**"]


def test_a_clash_keeps_all_else_and_either_side_can_be_chosen(ana, ben, page):
    swap(ana, page, "80", "81")
    swap(ana, page, "db1", "db2")
    swap(ben, page, "80", "82")
    merged = PAGE.replace("db1", "db2")
    assert settled(page, ana, ben, conflicts=1)["text"] == merged.replace("80", "82")
    assert "changed the same part" in ben.run("wiki", "show", "Deploy").stdout

    [lost] = [r for r in ben.json("context", "history", page) if r["action"] == "overruled"]
    ben.run("context", "restore", page, "--revision", lost["revision"])
    assert settled(page, ben, ana)["text"] == merged.replace("80", "81")


def test_an_approval_does_not_pass_to_words_that_nobody_saw(ana, ben):
    uid = ana.json("rule", "add", "Run the linter", **AGENT)["id"]
    settle(ana, ben)
    ana.run("context", "approve", uid)
    swap(ben, uid, "Run", "Skip", **AGENT)
    entry = settled(uid, ana, ben, conflicts=1)
    assert (entry["text"], entry["status"]) == ("Skip the linter", "proposed")


@pytest.mark.parametrize("cut", [cut_off("sync/feed"), cut_off("sync/push", delivered=True)])
def test_a_sender_that_never_heard_the_result_goes_on_from_its_own(ana, ben, page, cut):
    swap(ana, page, "db1", "db2")
    ana.sync()
    swap(ben, page, "80", "81")
    with cut:
        ben.run("sync", code=1)
    swap(ben, page, "81", "80")
    assert settled(page, ben, ana)["text"] == PAGE.replace("db1", "db2")


def test_members_who_keep_to_their_own_lines_never_clash(team, ana, ben):
    dice, members = random.Random(1), [ana, ben, team.host]
    values = [0, 0, 0]
    uid = ana.remember("\n".join(f"line {n}: v0." for n in range(3)))
    settle(ana, ben)
    for _ in range(60):
        n = dice.randrange(3)
        if dice.random() < 0.6:
            was, values[n] = values[n], values[n] + 1
            swap(members[n], uid, f"line {n}: v{was}.", f"line {n}: v{values[n]}.")
        else:
            route = dice.choice(["push", "feed", "fetch", None])
            with cut_off(f"sync/{route}", delivered=dice.random() < 0.6):
                members[n % 2].run("sync", code=None)
    expected = "\n".join(f"line {n}: v{value}." for n, value in enumerate(values))
    assert settled(uid, ana, ben)["text"] == expected


def test_a_warning_and_a_title_that_looks_like_one_travel_as_they_are(ana, ben):
    label = "AVOID, following this did harm"
    harmful = ana.json("rule", "add", "Squash every branch", "--project", **AGENT)["id"]
    for session in "abc":
        ana.run("rule", "feedback", harmful, "--harmful", env={"CODEX_THREAD_ID": session})
    good = ana.remember("Lint first", "--kind", "rule", "--title", label)
    settle(ana, ben)
    # Earlier releases know a warning by this title alone.
    assert [ben.state()[uid]["title"] for uid in (harmful, good)] == [label, f"\\{label}"]
    for uid in (harmful, good):
        ana.run("context", "edit", uid, "--add-tag", "git")
        ben.run("context", "edit", uid, "--add-tag", "ci")
        entry = settled(uid, ana, ben)
        assert (entry["title"], entry["is_warning"]) == (label, uid == harmful)
        assert sorted(entry["tags"]) == ["ci", "git"]
