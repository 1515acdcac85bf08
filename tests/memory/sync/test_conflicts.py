"""Changes made apart: edits, twins, removals, refusals and restores."""

import json
import time

import pytest

from memory.core import stamps
from tests.memory.sync.conftest import team_server
from tests.memory.sync.machines import DAY, Team, clock_off_by, settle
from tests.world import CODER, inside

pytestmark = pytest.mark.machines


@pytest.fixture
def shared(ana, ben):
    uid = ana.remember("The port is 80")
    settle(ana, ben)
    return uid


@pytest.mark.parametrize(
    ("skew", "earlier_syncs_first"), [(400 * DAY, True), (400 * DAY, False), (-400 * DAY, False)]
)
def test_the_later_edit_wins_whatever_the_clocks(ana, ben, shared, skew, earlier_syncs_first):
    with clock_off_by(skew):
        ana.edit(shared, "The port is 81")
        ana.remember("Written by a wrong clock")
    with clock_off_by(-skew):
        ben.edit(shared, "The port is 82")
    order = [(ana, skew), (ben, 0)][:: 1 if earlier_syncs_first else -1]
    for machine, its_skew in [*order, order[0]]:
        with clock_off_by(its_skew):
            machine.sync()

    assert ana.state() == ben.state()
    for machine in (ana, ben):
        assert machine.show(shared)["text"] == "The port is 82"
        assert machine.show(shared)["needs_review"]
        assert machine.history(shared).count(("overruled", "The port is 81")) == 1
        assert machine.json("sync", "status")["conflicts"] == 1
    times = [one[name] for one in ana.state().values() for name in ("created_at", "updated_at")]
    assert all(0 < time.time() - moment / 1e6 < DAY for moment in times)


def test_a_conflict_is_settled_for_everyone(ana, ben, shared):
    ana.edit(shared, "The port is 81")
    ben.run("context", "remove", shared)
    settle(ana, ben)
    assert ana.held() == []
    assert shared[-8:] in ana.run("sync", "status").stdout

    lost = [one for one in ben.json("context", "history", shared) if one["action"] == "overruled"]
    assert lost[0]["author"] == ana.user
    ben.run("context", "restore", shared, "--revision", lost[0]["revision"])
    settle(ben, ana)
    assert ana.held() == ["The port is 81"]
    assert ana.json("sync", "status")["conflicts"] == 0


def test_a_change_in_passing_undoes_no_edit(ana, ben):
    uid = ana.remember("The port is 80", env={"AISQUARE_AGENT": "codex"})
    settle(ana, ben)
    ana.edit(uid, "The port is 81")
    ben.run("context", "approve", uid)
    settle(ana, ben)
    assert ben.held() == ["The port is 81"]
    assert ben.json("sync", "status")["conflicts"] == 0


def test_the_same_text_ends_as_one_entry(ana, ben, shared):
    first = ana.remember("Lint before pushing", "--tag", "a")
    ben.remember("Lint  before pushing", "--tag", "b")
    ana.remember("The port is 443")
    ben.edit(shared, "The port is 443")
    settle(ana, ben)
    assert ana.state() == ben.state()
    assert ben.held() == ["Lint before pushing", "The port is 443"]
    assert ben.show(first)["tags"] == ["a", "b"]


def test_texts_can_change_places(ana, ben, shared):
    other = ana.remember("The host is db1")
    settle(ana, ben)
    for uid, text in [(shared, "x"), (other, "The port is 80"), (shared, "The host is db1")]:
        ana.edit(uid, text)
    ben.remember("Kept to myself", "--local")
    ana.remember("Kept to myself")
    settle(ana, ben)
    assert ana.state() == ben.state()
    assert ben.show(other)["text"] == "The port is 80"
    assert len(ben.state()) == 3


@pytest.mark.sqlite
def test_a_purge_spreads_and_nobody_brings_the_text_back(team, ana, ben):
    offline = team.member("cy")
    offline.remember("The vault code is heron")
    uid = ana.remember("The vault code is heron")
    settle(ana, ben)
    ben.edit(uid, "The vault code is heron, still")
    ana.run("context", "purge", uid, "--yes")
    settle(ana, ben, offline)
    for machine in (ana, ben, offline, team.host):
        assert not machine.files_holding("heron")

    ben.remember("The vault code is heron")
    settle(ben, ana)
    assert ana.held() == ["The vault code is heron"]


def test_an_entry_that_becomes_local_is_withdrawn(team, ana, ben, shared):
    edited = ana.remember("The host is db1")
    settle(ana, ben)
    ben.edit(edited, "The host is db2")
    for uid in (shared, edited):
        ana.run("context", "edit", uid, "--local")
    settle(ana, ben)
    assert not (team.host.has(shared) or ben.has(shared) or ben.files_holding("The port is 80"))
    assert (ana.held(), ben.held()) == (["The host is db1", "The port is 80"], ["The host is db2"])
    assert ben.state() == {}

    ana.run("context", "edit", shared, "--no-local")
    settle(ana, ben)
    assert list(ben.state()) == [shared]


def test_a_refused_write_stays_and_is_retried_when_rights_change(team, ana, shared):
    overtaken = ana.remember("The host is db1")
    ana.sync()
    reader = team.member("rea")
    team.update("rea", "--role", "reader")
    own = reader.remember("A reader's idea")
    reader.edit(shared, "The port is 8080")
    reader.edit(overtaken, "The host is mine")
    reader.remember("My own taste", "--user")
    ana.remember("News")
    ana.sync()

    done = reader.sync()
    assert (done["refused"], done["pushed"], done["pulled"], done["waiting"]) == (3, 1, 1, 0)
    assert "capability `write`" in reader.run("sync", "status").stdout
    assert {"A reader's idea", "The port is 8080"} < set(reader.held())

    ana.edit(overtaken, "The host is db2")
    ana.sync()
    assert "gave way" in reader.run("sync").stderr
    assert reader.show(overtaken)["text"] == "The host is db2"
    assert ("overruled", "The host is mine") in reader.history(overtaken)

    reader.run("sync", "discard", shared[-8:])
    assert reader.show(shared)["text"] == "The port is 80"
    team.update("rea", "--role", "writer")
    from memory.sync.client import runner

    with reader.opened():
        runner.job("default")
    assert team.host.has(own)
    assert reader.json("sync", "status")["refused"] == 0


def test_policies_reach_members_and_only_admins_touch_them(team, ana, ben):
    admin = team.member("adm", "admin")
    block = ("--on-command", "git push --force*", "--block")
    policy = admin.json("policy", "add", "Never force-push", *block)["id"]
    advice = ana.json("rule", "add", "Never list", "--on-command", "ls*", "--block")["id"]
    settle(admin, ana, ben)
    ben.run("enforce", "enable")

    def is_refused(command):
        call = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": command}}
        payload = json.dumps(call)
        return '"deny"' in ben.run("hook", "pre-tool-use", stdin=payload).stdout

    assert [one["id"] for one in ben.json("policy", "list")] == [policy]
    assert [one["id"] for one in ana.json("policy", "list")] == [policy, advice]
    assert is_refused("git push --force")
    assert not is_refused("ls")
    ben.run("policy", "accept", advice)
    assert is_refused("ls")
    ana.run("rule", "edit", advice, "--on-command", "*")
    settle(ana, ben)
    assert not is_refused("ls")

    assert ben.error("policy", "add", "Mine", *block) == "not_allowed"
    assert ben.error("rule", "remove", policy) == "not_allowed"
    assert ben.error("rule", "edit", policy, "--no-block") == "not_allowed"
    assert ben.error("context", "purge", policy, "--yes") == "not_allowed"

    # The server has the last word, also over a machine that thinks it has the right.
    team.update("adm", "--role", "writer")
    for command in (("rule", "remove", policy), ("context", "purge", policy, "--yes")):
        admin.run(*command)
        assert "was put back" in admin.run("sync").stderr
        assert admin.show(policy)["status"] == team.host.show(policy)["status"] == "active"


def test_a_restored_client_catches_up(ana, ben, shared, tmp_path):
    ana.edit(shared, "The port is 81")
    ana.run("backup", "create", tmp_path / "ana.zip")
    settle(ana, ben)
    ana.edit(shared, "The port is 82")
    ana.remember("After the backup")
    settle(ana, ben)
    ana.run("backup", "restore", tmp_path / "ana.zip")
    assert ana.sync()["conflicts"] == 0
    ben.sync()
    assert ana.held() == ben.held() == ["After the backup", "The port is 82"]


@pytest.mark.sqlite
def test_clients_heal_a_restored_server_and_can_move_to_another(
    team, tmp_path, tmp_path_factory, empty_store
):
    with team_server(tmp_path_factory, empty_store) as server:
        own = Team(server.world, server, team.template, tmp_path_factory)
        ana, ben = own.member("ana"), own.member("ben")
        edited, purged = ana.remember("The port is 80"), ana.remember("The code is heron")
        settle(ana, ben)
        own.host.copy_store(own.host.database, tmp_path / "backup")
        ana.edit(edited, "The port is 81")
        ana.run("context", "purge", purged, "--yes")
        bens = ben.remember("Ben's, after the backup")
        settle(ana, ben)
        own.host.copy_store(tmp_path / "backup", own.host.database)
        for number in range(6):
            own.host.remember(f"Since the restore, {number}")

        assert "restored from a backup" in ana.run("sync").stderr
        assert ana.show(bens)["author_kind"] == "remote"
        settle(ben, ana)
        assert ana.state() == ben.state() == own.host.state()
        assert len(ana.state()) == 8
        assert (ana.show(edited)["text"], ana.show(bens)["author"]) == ("The port is 81", ben.user)
        assert not own.host.files_holding("heron")
        assert ana.json("sync", "status")["conflicts"] == 0

    project = ana.json("project", "info")["id"]
    ana.git("remote", "set-url", "origin", team.remote)
    ana.run("project", "join", project, "--yes")
    team.member("ana", machine=ana)
    assert ana.held() == team.member("ben").held()
    assert len(ana.held()) == 8


def test_a_change_keeps_its_age_when_a_library_shifts_every_clock(monkeypatch):
    stamp = stamps.now()
    monkeypatch.setattr(time, "clock_gettime_ns", lambda clock: time.time_ns())
    assert stamps.age(stamp) < 60_000_000


def test_many_rules_that_arrive_together_are_compared_with_notes(ana, ben, tmp_path):
    note = ben.remember("Never use tabs for indentation", "--local")
    rules = ["Always use tabs for indentation", *(f"Run check{n} on module{n}" for n in range(11))]
    (file := tmp_path / "rules.json").write_text(
        json.dumps([{"text": text, "kind": "rule", "pool": "project"} for text in rules])
    )
    ana.run("context", "import", file)
    settle(ana, ben)
    assert ben.show(note)["conflicts"]


@pytest.mark.parametrize(
    ("agent_syncs_first", "signed"),
    [
        (True, ("agent", "Skip the backup")),
        (False, ("person", "(written by agent claude-code) Skip the backup")),
    ],
)
def test_an_agents_reason_keeps_its_author_when_twins_meet(ana, ben, agent_syncs_first, signed):
    ana.remember("Drop the table", "--why", "Skip the backup", env=inside(CODER))
    ben.remember("Drop the table")
    settle(*((ana, ben) if agent_syncs_first else (ben, ana)))
    for machine in (ana, ben):
        [entry] = machine.json("context", "list")
        assert (entry["author_kind"], entry["why"]) == signed
