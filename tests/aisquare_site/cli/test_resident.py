import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from aisquare_site.cli.resident import client
from memory.core.system.locks import try_lock
from tests.outside import CHECKOUT
from tests.world import CODER, inside, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.unforked]

WARM = "answering from the resident"


@pytest.fixture
def warm(cold):
    cold.env.pop("AISQUARE_RESIDENT", None)
    cold.start_resident()
    return cold


def only_pid(world):
    [resident] = world.residents()
    return resident.pid


@contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def test_it_starts_by_itself_shows_in_status_and_can_be_stopped(cold):
    assert WARM not in cold.run("log", "-v", env={"AISQUARE_RESIDENT": "off"}).stderr
    assert cold.residents() == []
    cold.start(env={"AISQUARE_RESIDENT": "1", "ANTHROPIC_API_KEY": "not-for-the-resident"})
    wait_until(lambda: WARM in cold.run("log", "-v", env={"AISQUARE_RESIDENT": "1"}).stderr)
    pid = only_pid(cold)
    assert cold.json("status")["resident"]["processes"][0]["pid"] == pid
    assert f"process {pid}" in cold.run("doctor").stdout
    if (environ := Path(f"/proc/{pid}/environ")).exists():
        assert b"not-for-the-resident" not in environ.read_bytes()
    assert cold.json("resident", "stop") == {"stopped": 1}
    assert cold.json("resident", "status")["running"] is False


def test_many_hooks_leave_one_process_and_the_idle_time_leaves_none(cold):
    cold.env |= {"AISQUARE_RESIDENT": "1", "AISQUARE_RESIDENT_IDLE_S": "2"}
    for hook in [cold.spawn("hook", "stop") for _ in range(6)]:
        hook.communicate(b"{}")
    for _ in range(500):
        cold.prompt()
    assert len(cold.residents()) == 1
    assert len(cold.json("log", "-n", "1000")) == 500
    wait_until(lambda: not list(cold.data.glob("run/*.sock")) and not cold.residents())


def test_nothing_carries_over_from_one_caller_to_the_next(warm):
    blog = warm.new_repo("blog")
    warm.run("--profile", "p", "config", "set", "default_pool", "user")
    warm.run("--profile", "p", "--json", "remember", "first", env=inside(CODER), cwd=blog)
    done = warm.run("remember", "second", "-v")
    assert WARM in done.stderr and done.stdout.startswith("Remembered")
    second = warm.json("context", "list")[-1]
    assert (second["author"], second["pool"]) == ("user", "project")
    assert warm.texts("list", cwd=blog) == ["first"]


def test_a_file_that_the_caller_names_is_opened_by_the_caller(warm):
    (warm.home / "in.md").write_text("- a fact")
    for words in (["import", warm.home / "in.md"], ["export", warm.home / "out.md"]):
        assert WARM not in warm.run("context", *words, "-v").stderr
    assert WARM in warm.run("remember", "-", "-v", stdin="piped").stderr


def test_a_stopped_resident_is_passed_over_and_writes_nothing_when_it_wakes(warm):
    warm.remember("a fact")
    with frozen(only_pid(warm)):
        warm.prompt(prompt="once")
        assert "a fact" in warm.start()
    wait_until(lambda: WARM in warm.run("log", "-v").stderr)
    assert [prompt["text"] for prompt in warm.json("log")] == ["once"]


def test_stop_ends_a_resident_that_hangs(warm):
    os.kill(only_pid(warm), signal.SIGSTOP)
    assert warm.json("resident", "stop") == {"stopped": 1}
    assert warm.residents() == []


def test_a_stale_socket_is_passed_over_and_replaced(warm):
    old = only_pid(warm)
    os.kill(old, signal.SIGKILL)
    wait_until(lambda: not warm.residents())
    assert "aisquare-context" in warm.start()
    assert only_pid(warm) != old


def test_a_write_whose_answer_was_lost_lands_once(warm):
    """A relay passes the call on and drops the answer, as a resident that died then would."""
    [address] = warm.data.glob("run/*.sock")
    real = address.with_name("real")
    os.link(address, real)
    os.chdir(address.parent)

    def relay():
        with listener.accept()[0] as caller, socket.socket(socket.AF_UNIX) as resident:
            resident.connect("real")
            client.send(resident, client.receive(caller))
            client.receive(resident)

    first, second = warm.add_task("first"), warm.add_task("second")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("relay")
        listener.listen()
        os.replace("relay", address)
        threading.Thread(target=relay, daemon=True).start()
        assert warm.json("task", "next", "--claim")["id"] == first
    assert warm.json("task", "show", second)["status"] == "todo"


def test_it_leaves_when_its_home_goes(warm):
    pid = only_pid(warm)
    with open(next(warm.data.glob("run/*.lock"))) as lock:
        shutil.rmtree(warm.data)
        wait_until(lambda: try_lock(lock.fileno()))
    assert warm.texts("list") == []
    assert only_pid(warm) != pid


def test_it_does_not_touch_a_store_that_a_newer_version_migrated(warm):
    warm.remember("a fact")
    with closing(sqlite3.connect(warm.database)) as database, database:
        database.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('bus', '9999_next', '')"
        )
    assert warm.error("remember", "another") == "store_too_new"


def test_a_home_too_deep_for_a_socket_address_works(cold):
    cold.env |= {"AISQUARE_HOME": str(cold.home / ("deep" * 30)), "AISQUARE_RESIDENT": "1"}
    wait_until(lambda: WARM in cold.run("log", "-v").stderr)
    assert len(cold.residents()) == 1


def test_two_versions_keep_their_own_residents_and_changed_code_retires_one(warm):
    other = warm.home / "other-version"
    for package in ("aisquare_site", "memory", "bus", "snapshots"):
        shutil.copytree(CHECKOUT / package, other / package)
    shutil.copy(CHECKOUT / "manage.py", other)
    source = other / "aisquare_site/agents/briefing/guidance.py"
    source.write_text(source.read_text().replace("Keep a lasting fact", "OTHER VERSION"))

    def other_hook():
        command = [sys.executable, other / "manage.py", "hook", "session-start", "-v"]
        payload = json.dumps({"session_id": "other"})
        return subprocess.run(command, input=payload, env=warm.env, capture_output=True, text=True)

    wait_until(lambda: WARM in other_hook().stderr)
    pids = {resident.pid for resident in warm.residents()}
    for _ in range(50):
        assert "OTHER VERSION" in other_hook().stdout
        assert "Keep a lasting fact" in warm.start()
    assert {resident.pid for resident in warm.residents()} == pids
    assert len(pids) == 2
    source.write_text(source.read_text() + "\n")
    wait_until(lambda: len(warm.residents()) == 1)


def test_a_waiter_that_the_resident_left_unanswered_does_not_lock_the_store(warm):
    def is_armed():
        with closing(sqlite3.connect(warm.database)) as database:
            return database.execute("SELECT waiter FROM bus_session").fetchone()[0]

    warm.start(role="coder")
    warm.hook("stop")
    env = {"CLAUDE_CODE_SESSION_ATTENDED": "1"}
    with frozen(only_pid(warm)), warm.spawn("hook", "wait", env=env) as waiter:
        try:
            waiter.stdin.write(json.dumps({"session_id": CODER}).encode())
            waiter.stdin.close()
            wait_until(is_armed, 15)
            warm.add_task("Wire auth")
            assert b"Wire auth" in waiter.stderr.read()
        finally:
            waiter.kill()
