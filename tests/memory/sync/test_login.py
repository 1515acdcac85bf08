"""Logging in and out, the key, and which project a repository is."""

import json
import socket
import zipfile
from contextlib import nullcontext
from datetime import timedelta
from unittest import mock

import pytest

from memory.accounts import joincodes
from memory.background import queue, runner
from memory.background.worker import Worker
from memory.sync import jobs
from memory.sync.client import schedule
from tests.memory.sync.machines import cut_off, settle
from tests.world import wait_until

pytestmark = pytest.mark.machines

KEY = "asq_" + "0" * 48


def test_login_says_what_it_uploads_and_declining_spends_no_code(team, monkeypatch):
    machine, code = team.machine(), team.code("ana")
    machine.remember("Shared")
    machine.remember("Mine", "--local")
    with monkeypatch.context() as terminal:
        terminal.setattr("memory.cli.output.Output.can_ask", True)
        terminal.setattr("builtins.input", lambda: "n")
        assert "in that project: 1 entry (1 note)" in machine.run("login", code, code=1).stderr
    assert "Add --yes" in machine.run("login", code, code=1).stderr
    assert not (machine.data / "logins").exists() and team.host.held() == []

    assert machine.json("login", "--yes", "-", stdin=f"\ufeff{code}\r\n")["sync"]["pushed"] == 1
    assert team.host.held() == ["Shared"]
    assert machine.json("whoami")["role"] == "writer"
    assert machine.json("status")["sync"]["online"]
    assert team.machine().error("login", "--yes", code) == "not_logged_in"


def test_a_purge_names_the_machines_that_a_synced_entry_has_reached(team, ana):
    shared, local = ana.remember("Sent to the team"), ana.remember("Kept here", "--local")
    ana.sync()
    server, teammates = ana.json("context", "purge", shared)["copies"][-2:]
    assert team.server.url in server and "backups" in server and "teammates'" in teammates
    assert "backup" not in str(ana.json("context", "purge", local)["copies"])


def invited_by_an_admin(team, *flags):
    """The admin's machine, and what they were given for the new user."""
    adam, ana = team.member("adam", "admin"), team.name("ana")
    code = adam.json("access", "user", "add", ana, "--role", "writer")["join_code"]
    team.users.add(ana)
    return adam.json("access", "key", "issue", ana, *flags)["token"] if flags else code


@pytest.mark.parametrize("issuer", ["the host", "the kept key"])
def test_a_users_own_login_shuts_out_an_admin_who_used_the_first_code(team, issuer):
    kept, ana = team.machine(), team.machine()
    kept.run("login", "--yes", invited_by_an_admin(team))
    spare, code = (kept.json("access", "key", "issue", "--join-code")["join_code"] for _ in "ab")
    ana.remember("My salary talk is on Friday", "--user")
    said = ana.run("login", "--yes", team.code("ana") if issuer == "the host" else code)
    assert "no longer can: key_" in said.stderr and "Sent 1 change" in said.stdout
    later = team.machine()
    assert "These keys act as you" in later.run("login", "--yes", spare).stderr
    kept.run("sync", code=None)
    assert not kept.files_holding("salary") and not later.files_holding("salary")


def test_a_first_key_that_an_admin_handed_over_is_replaced(team):
    key, ana = invited_by_an_admin(team, "--name", "first"), team.machine()
    assert "was replaced" in ana.run("login", "--yes", team.server.url, key).stderr
    assert team.machine().error("login", "--yes", team.server.url, key) == "not_logged_in"
    ana.remember("Mine", "--user")
    assert ana.json("sync")["pushed"] == 1


def test_a_user_can_vouch_for_their_other_machine(team, monkeypatch):
    laptop, desktop = team.machine(), team.machine()
    assert "no longer" not in laptop.run("login", "--yes", invited_by_an_admin(team)).stderr
    code = laptop.json("access", "key", "issue", "--join-code")["join_code"]
    with monkeypatch.context() as terminal:
        terminal.setattr("memory.cli.output.Output.can_ask", True)
        terminal.setattr("builtins.input", lambda: "y")
        assert "Are they all yours?" in desktop.run("login", code).stderr
    third = team.machine()
    third.run("login", "--yes", "--keep-keys", team.code("ana"))
    desktop.remember("Prefer tabs", "--user")
    settle(desktop, laptop, third)
    assert laptop.files_holding("Prefer tabs") and third.files_holding("Prefer tabs")


def test_the_key_is_private_and_survives_a_cut_rotation(team, ana, tmp_path):
    old = ana.json("auth", "token")["token"]
    assert (ana.data / "logins/default.json").stat().st_mode & 0o777 == 0o600
    assert ana.files_holding(old) == ["default.json"]
    ana.run("backup", "create", tmp_path / "b.zip")
    with zipfile.ZipFile(tmp_path / "b.zip") as backup:
        assert not any(old.encode() in backup.read(name) for name in backup.namelist())
    assert ana.error("auth", "token", env={"CLAUDECODE": "1"}) == "not_allowed"
    assert not ana.json("--profile", "work", "auth", "status")["logged_in"]

    for route in ("auth/rotate", "auth/me"):
        with cut_off(route, delivered=route == "auth/rotate"):
            assert ana.error("auth", "rotate") == "server_away"
        assert ana.json("auth", "status")["verified"]
    assert team.machine().error("login", "--yes", team.server.url, old) == "not_logged_in"


def test_no_key_goes_in_the_clear_or_to_the_predecessor(team, monkeypatch):
    machine = team.machine()
    for name in ("getaddrinfo", "create_connection"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("It went to the network."))
    url = "http://team.invalid:8747"
    assert machine.error("login", "--yes", joincodes.encode(url, KEY)) == "insecure_url"
    assert machine.error("login", "--yes", "--url", url, stdin=KEY) == "insecure_url"
    assert machine.error("init", "--api-key", KEY, "--yes", "--url", url) == "insecure_url"
    machine.run("config", "set", "api_url", "https://api.aisquare.studio")
    assert "--url" in machine.json("init", "--api-key", KEY, "--yes", code=1)["message"]
    assert machine.error("login", "--yes", "nonsense") == "invalid_value"
    assert machine.error("sync") == machine.error("whoami") == "not_logged_in"


def test_a_servers_own_home_cannot_log_in_to_it(team):
    refusal = team.host.json("login", team.code("ana"), "--yes", code=1)
    assert "own store" in refusal["message"]


def test_init_with_a_key_then_revocation_and_logout(team, ana):
    key = team.host.json("access", "key", "issue", ana.user)
    laptop = team.machine()
    laptop.run("config", "set", "api_url", team.server.url)
    assert laptop.json("init", "--api-key", key["token"], "--yes", "--no-onboard")["login"][
        "project"
    ]
    assert "stays valid" in laptop.run("logout").stderr
    laptop.run("login", "--yes", f"{team.server.url}/api/v1/", key["token"])
    laptop.remember("Written before the key was revoked")
    team.host.run("access", "key", "revoke", key["id"])
    assert laptop.error("sync") == "not_logged_in"
    findings = {one["name"]: one for one in laptop.json("doctor", code=1)}
    assert "revoked" in findings["sync"]["detail"]

    team.member("ana", machine=laptop)
    token = laptop.json("auth", "token")["token"]
    assert laptop.json("logout")["projects"] == ["shop"]
    assert laptop.held() == team.host.held() == ["Written before the key was revoked"]
    assert not (laptop.data / "logins").exists()
    assert laptop.error("login", "--yes", team.server.url, token) == "not_logged_in"


def test_a_disconnected_project_keeps_its_memory_and_catches_up(ana, ben):
    purged = ana.remember("Soon purged")
    settle(ana, ben)
    ana.run("project", "disconnect")
    ana.run("context", "purge", purged, "--yes")
    ana.remember("While offline")
    ben.remember("Meanwhile")
    settle(ana, ben)
    assert (ana.held(), ben.held()) == (["While offline"], ["Meanwhile", "Soon purged"])
    ana.run("login", "--yes")
    ben.sync()
    assert ana.held() == ben.held() == ["Meanwhile", "While offline"]


def test_projects_match_by_repository_and_never_by_name(team, ana, ben):
    def connect(machine, folder):
        return machine.json("project", "connect", "--yes", cwd=folder)["project"][
            "server_project_id"
        ]

    original = ana.new_repo(f"tool-{team.number}")
    first = connect(ana, original)
    laptop = team.member("ana")
    laptop.git("clone", "-q", original, laptop.home / "copy")
    assert connect(laptop, laptop.home / "copy") == first
    namesake = ben.new_repo(original.name)
    ben.git("commit", "-q", "--amend", "--allow-empty", "-m", f"Ben's {team.number}", cwd=namesake)
    assert connect(ben, namesake) != first

    ben.git("clone", "-q", original, ben.home / "uninvited")
    assert ben.error("project", "connect", "--yes", cwd=ben.home / "uninvited") == "not_allowed"
    (plain := ben.home / "plain").mkdir()
    assert ben.error("project", "connect", "--yes", cwd=plain) == "not_a_project"


def test_clones_of_an_empty_folder_remote_match_and_a_stray_login_is_told(team):
    host, ana = team.host, team.machine()
    bare = host.home / f"empty-{team.number}.git"
    host.git("init", "-q", "--bare", bare)
    for machine in (host, ana):
        machine.git("clone", "-q", bare, clone := machine.home / f"clone-{team.number}")
        stray, machine.repo = machine.repo, clone
    host.remember("Before the first commit")
    ana.git("remote", "set-url", "origin", team.remote + "-stray", cwd=stray)
    said = ana.run("login", "--yes", team.code("ana"), cwd=stray)
    assert f"a project that you are in: clone-{team.number}" in said.stderr
    ana.run("login", "--yes")
    assert ana.held() == ["Before the first commit"]


def test_reading_wakes_an_overdue_job_and_a_worker_stays_for_what_waits(ana, monkeypatch):
    woken = []
    monkeypatch.setattr(schedule, "wake_worker", lambda: woken.append(1))
    (ana.data / "logins/default.tried").unlink()
    ana.run("context", "list")
    assert woken
    ana.remember("News")
    for outage, is_held_up in ((cut_off("sync/"), True), (nullcontext(), False)):
        with outage:
            ana.run("sync", code=None)
        with ana.opened():
            assert jobs.is_held_up() == is_held_up


def test_a_job_is_due_after_a_write_and_then_rests(ana):
    def is_due():
        with ana.opened():
            return bool(list(jobs.due()))

    ana.sync()
    assert not is_due()
    ana.remember("News")
    assert is_due()
    with cut_off("sync/"):
        ana.run("sync", code=1)
    assert not is_due()
    (ana.data / "logins/default.tried").unlink()
    assert is_due()
    ana.run("config", "set", "sync.automatic", "false")
    assert not is_due()


def test_a_worker_that_stays_soon_repeats_a_sync_that_met_a_full_disk(team, ana, monkeypatch):
    uid, worker = ana.remember("News"), Worker()
    monkeypatch.setattr(runner, "RETRY_PAUSE_S", 0)
    with ana.opened():
        with mock.patch.object(schedule, "note_try", side_effect=OSError("No space left")):
            worker.drain()
        monkeypatch.setattr(queue, "BRIEF_REST", timedelta(0))
        worker.drain()
    assert team.host.has(uid)


@pytest.mark.slow
def test_a_write_reaches_the_server_by_itself(team, ana):
    with ana.spawn("remember", "By itself", "--json", env={"AISQUARE_WORKER": "1"}) as process:
        uid = json.load(process.stdout)["id"]
    wait_until(lambda: team.host.has(uid), 90)
