"""A server that is away, refuses the key or was restored; and going online and offline."""

import json
import re
import signal
import socket
import time
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

import pytest
from django.db.models import F

from bus.models import Bus, Event, Mirror, Session, Task
from bus.remote.client import background
from bus.web import frames
from memory.core import credentials, transport
from tests.memory.sync.machines import cut_off
from tests.world import inside, wait_until

pytestmark = pytest.mark.machines


@contextmanager
def away(team, home, *, hanging=False):
    """The home's address leads to a port of the test's own, which refuses or never answers."""
    with socket.socket() as nobody:
        nobody.bind(("127.0.0.1", 0))
        if hanging:
            nobody.listen()
        home.link_to(f"http://127.0.0.1:{nobody.getsockname()[1]}")
        yield
    home.link_to(team.host.server.url)
    with home.opened():
        Mirror.objects.update(tried_at=None)


def test_hooks_say_once_that_the_server_is_away_and_claims_fail(team, ids):
    ana, bob = team.home("ana"), team.home("bob")
    ana.remember("Coupons expire at midnight")
    task = bob.add_task("Wire auth")
    ana.start(ids[0], "coder")
    with away(team, ana):
        assert "team server is away" in ana.prompt(ids[0])
        assert ana.prompt(ids[0]) == ""
        briefing = ana.start(ids[1], "coder")
        assert all(part in briefing for part in ("is away", "midnight", "Wire auth"))
        for words in (("task", "claim", task), ("task", "next", "--claim"), ("task", "add", "New")):
            assert ana.error(*words) == "server_away"
        listing = ana.run("task", "list")
        assert "Wire auth" in listing.stdout and "may be stale" in listing.stderr
        with ana.opened(), mock.patch.object(background, "follow"):
            assert "may be stale" in frames.state(Bus.objects.get().pk).html
        bob.run("note", "The spec changed", "--to", "coder")
    said = ana.prompt(ids[0])
    assert "is back" in said and "The spec changed" in said
    assert ana.run("task", "list").stderr == ""


def test_after_one_silence_hooks_leave_the_server_alone(team, ids, monkeypatch):
    ana, call, asked = team.home("ana"), transport.call, []
    ana.start(ids[0], "coder")
    # The probe ends the wait, long before HOOK_WAIT_S.
    monkeypatch.setattr(background, "USUAL_S", 0.05)
    monkeypatch.setattr(background, "SLOW_RETRY_S", (600, 600))
    monkeypatch.setattr(transport, "call", lambda *args: asked.append(args) or call(*args))
    started, start = [], background._in_thread
    monkeypatch.setattr(
        background, "_in_thread", lambda work: started.append(start(work)) or started[-1]
    )
    with away(team, ana, hanging=True):
        assert re.search(r"did not answer within [0-4]\.", ana.prompt(ids[0]))
        wait_until(lambda: asked)
        ana.edit_file(ids[0], "cart.py")
        ana.hook("stop", ids[0])
        assert ana.prompt(ids[0]) == ""
        assert len(asked) == 1
    started[0].join()


def test_a_hook_waits_for_a_server_that_is_only_slow(team, ids, monkeypatch):
    ana, call = team.home("ana"), transport.call
    ana.start(ids[0], "coder")
    team.owner.run("note", "The spec changed", "--to", "coder")
    monkeypatch.setattr(background, "USUAL_S", 0.01)
    monkeypatch.setattr(background, "PROBE_S", 30)
    monkeypatch.setattr(transport, "call", lambda *args: time.sleep(0.2) or call(*args))
    said = ana.prompt(ids[0])
    assert "The spec changed" in said and "away" not in said


def test_notes_wait_for_the_server_and_arrive_once_in_order(team, ids):
    ana = team.home("ana")
    task = ana.add_task("Wire auth")
    ana.start(ids[0], "coder")
    with cut_off("relay/" + team.project + "/call", delivered=True):
        assert ana.json("note", "One")["queued"]
    with away(team, ana):
        sent = ana.run("note", "Two", "--to", "runner", "--task", task, env=inside(ids[0]))
        assert "Queued" in sent.stdout and "is away" in sent.stderr
        assert ana.error("note", "Three", "--kind", "song") == "invalid_value"
        ana.hook("session-end", ids[0], reason="other")
        assert ana.json("sync", "status")["waiting"] == 2
    assert ana.json("sync")["waiting"] == 0
    notes = [e["payload"] for e in team.owner.json("team", "log") if e["kind"] == "team.note"]
    assert [(n["text"], n["to_role"], n["task_id"]) for n in notes] == [
        ("One", None, None),
        ("Two", "runner", task),
    ]
    with team.owner.opened():
        assert Session.objects.get(pk=ids[0]).ended_at


def test_a_waiting_note_outlasts_a_refusal_and_going_offline(team):
    dee = team.home("dee")
    with away(team, dee):
        first = dee.json("note", "Readers may not")["payload"]["id"]
        dee.run("note", "Nor this")
    assert "2 changes were refused" in dee.run("sync").stderr
    assert dee.json("sync", "discard", first)["local"]
    assert dee.texts("list") == ["Readers may not"]
    team.disconnect(dee)
    assert dee.json("team", "log")[-1]["payload"]["text"] == "Nor this"


def test_what_sessions_did_during_an_outage_reaches_the_server(team, ids):
    cleared, successor, ended = ids[:3]
    ana, bob = team.home("ana"), team.home("bob")
    tasks = [bob.add_task("Wire auth"), bob.add_task("Ship it")]
    for session, task in zip((cleared, ended), tasks, strict=True):
        ana.start(session, "coder")
        ana.run("task", "claim", task, env=inside(session))
    with away(team, ana):
        ana.hook("session-end", ended, reason="other")
        ana.hook("session-end", cleared, reason="clear")
        assert "You hold" in ana.start(successor, "coder", source="clear")
    ana.prompt(successor)
    assert [bob.task(task)["claimed_by"] for task in tasks] == [successor, None]


def test_a_key_that_is_refused_is_named_as_the_cause(team, ids):
    ana = team.home("ana")
    ana.start(ids[0], "coder")
    with ana.opened():
        login = credentials.require()
        credentials.save(replace(login, token=login.token[:-4] + "AAAA"))
    assert "aisquare login" in ana.prompt(ids[0])
    assert ana.error("task", "add", "Wire auth") == "not_logged_in"


def test_going_online_carries_up_tasks_claims_and_the_log(team, ids):
    bob, ana = team.home("bob"), team.offline_home()
    theirs = bob.add_task("Theirs", "--key", "release")
    ana.start(ids[0], "coder")
    first, second = ana.add_task("First", "--key", "release"), ana.add_task("Second")
    ana.run("task", "edit", first, "--needs", second, "--check", "make test")
    ana.run("task", "claim", second, env=inside(ids[0]))
    ana.run("note", "Heard already", "--to", "coder")
    ana.prompt(ids[0])
    ana.run("note", "Use JWT", "--to", "runner", "--task", second)
    team.home("ana", ana)

    for home in (ana, bob):
        assert {task["id"] for task in home.json("task", "list")} == {theirs, first, second}
        assert (home.task(first)["needs"], home.task(second)["claimed_by"]) == ([second], ids[0])
    assert (ana.task(first)["check"], bob.task(first)["check"]) == ("make test", None)
    assert "For you:" not in ana.prompt(ids[0])
    assert "For you:\n- teammate ana notes on" in bob.start(ids[1], "runner")


def test_offline_the_bus_is_local_and_its_changes_go_up_later(team, ids):
    ana, bob = team.home("ana"), team.home("bob")
    mine, contested = ana.add_task("Mine"), ana.add_task("Contested")
    ana.start(ids[0], "coder")
    ana.run("task", "claim", mine, env=inside(ids[0]))
    team.disconnect(ana)
    assert bob.task(mine)["status"] == "todo"

    ana.run("task", "done", mine, env=inside(ids[0]))
    ana.run("task", "drop", contested)
    new = ana.add_task("New")
    bob.run("task", "claim", contested)
    assert len(bob.json("task", "list")) == 2
    team.home("ana", ana)
    for home in (ana, bob):
        found = {task["id"]: task["status"] for task in home.json("task", "list")}
        assert found == {mine: "done", contested: "doing", new: "todo"}


def test_a_readers_own_tasks_and_log_are_kept(team):
    dee = team.offline_home()
    task = dee.add_task("Mine")
    dee.run("note", "Only here")
    team.home("dee", dee)
    assert [one["id"] for one in dee.json("task", "list")] == [task]
    assert any(name.startswith("bus-log") for name in dee.files_holding("Only here"))
    assert team.owner.json("task", "list") == []


def test_a_server_that_went_back_in_time_gets_its_members_work_again(team, ids):
    ana, bob = team.home("ana"), team.home("bob")
    old = ana.add_task("Before the backup")
    new = ana.add_task("After the backup", "--check", "make test")
    bob.run("task", "claim", new, env=inside(ids[0]))
    with team.owner.opened():
        Event.objects.filter(task__uid=new).delete()
        Task.objects.filter(uid=new).delete()
        Bus.objects.filter(pk=team.project).update(last_seq=F("last_seq") - 2)
    later = [team.owner.add_task(f"After the restore {n}") for n in range(2)]

    bob.run("note", "Still here")
    for home in (ana, bob, team.owner):
        assert {task["id"] for task in home.json("task", "list")} == {old, new, *later}
        assert home.task(new)["claimed_by"] == ids[0]
    assert ana.json("team", "log")[-1]["payload"]["seq"] == len(team.owner.json("team", "log"))
    assert team.home("cy").task(new)["check"] is None


def test_without_its_login_a_home_has_a_local_bus(team):
    ana = team.home("ana")
    ana.add_task("Shared")
    with ana.opened():
        credentials.forget()
    ana.add_task("Local")
    assert [len(home.json("task", "list")) for home in (ana, team.owner)] == [2, 1]


def test_an_idle_session_is_woken_from_another_machine(team, ids):
    laptop, desktop = team.home("ana"), team.home("ana")
    laptop.start(ids[0], "coder")
    laptop.hook("stop", ids[0])
    env = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ATTENDED": "1", "AISQUARE_RESIDENT": "0"}
    with laptop.spawn("hook", "wait", env=env) as waiter:
        try:
            waiter.stdin.write(json.dumps({"session_id": ids[0], "cwd": str(laptop.repo)}).encode())
            waiter.stdin.close()
            wait_until(lambda: list((laptop.data / "run").glob("follow-*")))
            desktop.add_task("Wire auth", "--role", "coder")
            assert waiter.wait(60) == 2
            assert b"Wire auth" in waiter.stderr.read()
        finally:
            waiter.kill()


@pytest.mark.slow
def test_the_resident_of_a_member_takes_several_ids_and_gives_the_status(team):
    ana, bob = team.home("ana").installed, team.home("bob")
    ana.start_resident()
    tasks = [bob.add_task(title) for title in ("Wire auth", "Add refunds")]
    assert [task["status"] for task in ana.json("task", "drop", *tasks)] == ["dropped"] * 2
    assert [e["kind"] for e in bob.json("team", "log")].count("team.task_dropped") == 2
    warm = ana.run("status", "--json", "-v")
    own = ana.json("status", env={"AISQUARE_RESIDENT": "0"})
    assert "from the resident" in warm.stderr and json.loads(warm.stdout)["sync"] == own["sync"]


@pytest.mark.slow
def test_the_resident_outlives_a_stopped_server(team, ids):
    ana, bob = team.home("ana").installed, team.home("bob")
    ana.start_resident()
    ana.start(ids[0], "coder")
    ana.run("note", "Through the resident", env=inside(ids[0]))
    task, server = bob.add_task("Wire auth"), team.host.server.process
    server.send_signal(signal.SIGSTOP)
    try:
        assert "is away" in ana.prompt(ids[0])
        assert ana.prompt(ids[0]) == ""
        assert ana.error("task", "claim", task) == "server_away"
    finally:
        server.send_signal(signal.SIGCONT)
    wait_until(lambda: "is back" in ana.prompt(ids[0]), 60)
    assert bob.task(task)["status"] == "todo"
    assert [e["kind"] for e in bob.json("team", "log")].count("team.note") == 1
