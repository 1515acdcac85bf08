import os
import signal
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from django.conf import settings
from django.test import override_settings
from django.utils import timezone
from django_q.models import Failure, OrmQ, Success
from django_q.tasks import async_task

from aisquare_site import spawn
from aisquare_site.ops.doctor import background
from bus.models import Bus, Event
from memory.background import runfiles, runner, wake_worker, worker
from memory.background.worker import Worker
from memory.models import Entry
from memory.store.transactions import writing
from tests.bus.distill.crew import workers
from tests.memory.admin.desk import Desk, url
from tests.serving import serving
from tests.world import wait_until

pytestmark = pytest.mark.slow

ON = {"AISQUARE_WORKER": "1"}
sees_processes = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


@pytest.fixture(autouse=True)
def no_pause_between_attempts(monkeypatch):
    monkeypatch.setattr(runner, "RETRY_PAUSE_S", 0)


def drained():
    ran = []
    Worker(ran.append).drain()
    return ran


def doctor():
    found = next(background.jobs())
    return f"{found.status}: {found.detail}"


def test_a_drain_empties_a_long_queue(crew):
    for number in range(30):
        async_task("math.sqrt", number)
    assert len(drained()) == Success.objects.count() == 30
    assert not OrmQ.objects.exists()


def test_only_the_latest_successes_are_kept(crew):
    async_task("math.sqrt", -1)
    for number in range(5):
        async_task("math.sqrt", number**2)
    with override_settings(Q_CLUSTER=settings.Q_CLUSTER | {"save_limit": 2}):
        drained()
    assert {job.result for job in Success.objects.all()} == {3, 4}
    assert Failure.objects.count() == 1


def test_a_result_that_cannot_be_saved_fails_its_job(crew):
    async_task("threading.Lock")
    assert "pickle" in drained()[0].error and not OrmQ.objects.exists()


def test_a_job_that_fails_or_overruns_gets_three_attempts_and_stops_no_other(crew):
    async_task("math.sqrt", -1)
    async_task("signal.raise_signal", signal.SIGALRM)
    async_task("no.such.function")
    OrmQ.objects.create(key="aisquare", payload="signed:with:another", lock=timezone.now())
    crew.decide("Prices are cents")
    assert [bool(ran.error) for ran in drained()] == [True, True, True, True, False]
    attempts = dict(Failure.objects.values_list("func", "attempt_count"))
    assert attempts == {
        "math.sqrt": 3,
        "signal.raise_signal": 3,
        "no.such.function": 3,
        "unreadable": 1,
    }
    assert "timeout" in Failure.objects.get(func="signal.raise_signal").result
    assert Entry.objects.count() == 1 and not OrmQ.objects.exists()


def test_a_failed_job_shows_in_the_admin_and_in_doctor_until_it_succeeds(crew, tool):
    tool.be("broken")
    crew.decide("Prices are cents")
    drained()
    assert crew.commands.json("worker", "--drain")["failed"] == 1
    listed = Desk(crew.world).get(url(Failure))
    assert len(listed.rows) == 1 and "cannot open the database" in listed.text
    [finding] = [found for found in crew.commands.json("doctor") if found["name"] == "jobs"]
    assert finding["status"] == "warn" and "cannot open the database" in finding["detail"]
    tool.be("well")
    drained()
    assert doctor().startswith("ok") and not Failure.objects.exists()


def test_an_app_that_cannot_say_what_is_due_is_a_failed_job(crew, monkeypatch):
    crew.decide("Prices are cents")
    monkeypatch.setattr("memory.jobs.due", lambda: 1 / 0)
    drained()
    assert "memory.jobs" in doctor()
    assert Entry.objects.count() == 1


def test_doctor_sees_work_that_no_worker_does(crew):
    crew.decide("Prices are cents")
    Event.objects.update(created_at=timezone.now() - timedelta(hours=1))
    assert doctor() == "warn: no worker has distilled 1 event"


def test_a_worker_is_woken_only_by_a_commit(crew, monkeypatch):
    monkeypatch.setenv("AISQUARE_WORKER", "1")
    lock = runfiles.take(runfiles.WORKER)
    with pytest.raises(ZeroDivisionError), writing():
        wake_worker()
        raise ZeroDivisionError
    task = crew.claim(crew.add("Coupons"))
    assert not runfiles.take_wake()
    crew.move(task, "done")
    assert runfiles.take_wake()
    os.close(lock)


def test_a_worker_looks_again_after_releasing_its_lock_and_then_exits(crew, monkeypatch):
    monkeypatch.setenv("AISQUARE_WORKER", "1")
    monkeypatch.setattr(spawn, "_spawn", lambda *_: pytest.fail("a second one was started"))
    monkeypatch.setattr(worker, "LINGER_S", 0)
    last_words, woken_within = ["At the last moment"], worker._woken_within

    def woken_too_late(seconds):
        was_rung = woken_within(seconds)
        if last_words:
            crew.decide(last_words.pop())
        return was_rung

    monkeypatch.setattr(worker, "_woken_within", woken_too_late)
    Worker().on_demand(runfiles.take(runfiles.WORKER))
    assert Entry.objects.get().text == "At the last moment"
    assert not runfiles.is_held(runfiles.WORKER)


@sees_processes
def test_a_burst_of_notes_has_one_worker_that_gets_no_secrets(crew):
    world = crew.world
    world.start_resident()
    env = ON | {"OPENAI_API_KEY": "k", "AWS_SECRET": "s", "AISQUARE_BRAIN_EMBED_MODEL": "m"}
    seen = set()
    for number in range(1, 5):
        world.run("note", f"remark {number}", env=env)
        wait_until(lambda wanted=number: Entry.objects.count() == wanted)
        seen.update(workers(world))
    [pid] = seen
    given = Path(f"/proc/{pid}/environ").read_text().strip("\0").split("\0")
    names = {pair.partition("=")[0] for pair in given} - {"PYTHONPATH", "GIT_CONFIG_NOSYSTEM"}
    assert names == {"PATH", "HOME", "LANG", "AISQUARE_HOME", "AISQUARE_BRAIN_EMBED_MODEL"}
    world.database.unlink()
    wait_until(lambda: not workers(world))


@sees_processes
def test_a_sessions_end_starts_a_worker_and_a_drain_waits_for_its_job(crew, tool):
    crew.decide("Prices are cents")
    tool.be("slow")
    key = {"AISQUARE_BRAIN_EMBED": "1", "OPENAI_API_KEY": "made-up"}
    crew.world.hook("session-end", env=ON | key)
    assert wait_until(lambda: tool.calls("init"))[0]["env"]["OPENAI_API_KEY"] == "made-up"
    with crew.world.spawn("worker", "--drain") as drain:
        assert b"Waiting" in drain.stderr.readline()
        tool.be("well")
        assert drain.wait(60) == 0
    assert len(tool.pages()) == 1 and not OrmQ.objects.exists()


def test_a_killed_worker_loses_nothing_and_its_lease_holds_nobody_up(crew):
    crew.flood(400)
    with crew.world.spawn("worker", "--drain") as drain:
        wait_until(Entry.objects.exists)
        drain.kill()
    assert Entry.objects.count() == Bus.objects.get().distilled_seq < 401
    assert OrmQ.objects.get().lock > timezone.now()
    crew.world.run("worker", "--drain")
    assert Entry.objects.count() == 401
    assert [failure.result for failure in Failure.objects.all()] == []


@sees_processes
@pytest.mark.parametrize("signum", [signal.SIGTERM, signal.SIGKILL])
def test_a_server_has_a_worker_that_ends_with_it(crew, signum):
    crew.decide("Prices are cents")
    with serving(crew.world, env=ON) as server:
        wait_until(Entry.objects.exists)
        assert len(workers(crew.world)) == 1
        server.process.send_signal(signum)
        wait_until(lambda: not workers(crew.world))


@sees_processes
def test_qcluster_picks_up_due_work(crew, tool):
    crew.decide("Said before")
    with crew.world.spawn("manage", "qcluster", start_new_session=True) as cluster:
        try:
            wait_until(tool.pages)
            crew.world.run("note", "Said after", env=ON)
            assert not workers(crew.world)
            wait_until(lambda: len(tool.pages()) == 2)
            cluster.terminate()
            assert cluster.wait(60) == 0
        finally:
            if cluster.poll() is None:
                os.killpg(cluster.pid, signal.SIGKILL)
    assert Entry.objects.count() == 2 and not Failure.objects.exists()
