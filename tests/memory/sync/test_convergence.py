"""Three homes edit at random among outages, wrong clocks and kills, and end up equal."""

import itertools
import random
import time
from contextlib import ExitStack, nullcontext

import pytest

from memory.models import Entry, Revision
from tests.memory.sync.conftest import team_server
from tests.memory.sync.machines import DAY, Team, clock_off_by, cut_off, settle
from tests.serving import serving
from tests.world import wait_until

pytestmark = pytest.mark.machines

SKEWS = (0, 3_600, -3_600, 300 * DAY, -300 * DAY)


class Play:
    def __init__(self, team, seed):
        self.dice, self.team, self.host = random.Random(seed), team, team.host
        self.servers, self.outages = ExitStack(), itertools.count()
        self.homes = [team.member("ana"), team.member("ben"), team.member("ana")]
        # By home and entry, the text that it last wrote there. An earlier one was its own to undo.
        self.written, self.purged = {}, set()

    def write(self, step):
        home = self.dice.choice([*self.homes, self.host])
        with home.opened():
            scope = home.json("project", "info")["id"]
            active = dict(Entry.objects.active().filter(scope=scope).values_list("text", "uid"))
        uid = active[self.dice.choice(sorted(active))] if active else None
        deed = self.dice.choices(["add", "twin", "edit", "remove", "purge"], [3, 1, 8, 1, 0.5])[0]
        with nullcontext() if home is self.host else clock_off_by(self.dice.choice(SKEWS)):
            if deed == "twin":
                home.remember(f"Everyone says {self.dice.randrange(3)}")
            elif deed == "add" or uid is None:
                self.written[id(home), home.remember(f"Fact {step}.")] = f"Fact {step}."
            elif deed == "edit":
                home.edit(uid, f"Edit {step}.")
                self.written[id(home), uid] = f"Edit {step}."
            else:
                home.run("context", deed, uid, *["--yes"] * (deed == "purge"))
                self.purged |= {uid} if deed == "purge" else set()
                self.written.pop((id(home), uid), None)

    def sync_or_fail(self):
        home, route = (
            self.dice.choice(self.homes),
            self.dice.choice(["push", "feed", "fetch", None]),
        )
        outage = cut_off(f"sync/{route}", delivered=self.dice.random() < 0.6)
        with clock_off_by(self.dice.choice(SKEWS)), outage:
            home.run("sync", code=None)

    def sync_and_kill(self):
        """Two at once in one home, as real processes."""
        home = self.dice.choice(self.homes)
        before = _last_try(home)
        with home.spawn("sync") as killed, home.spawn("sync") as other:
            _wait_until_begun(home, killed, before)
            time.sleep(self.dice.uniform(0, 0.15))
            killed.kill()
            if self.dice.random() < 0.5:
                other.kill()
            assert other.wait(120) in (0, -9)

    def kill_server(self):
        """In the middle of a sync. Homes go on writing before it is back, on the same port."""
        home, server = self.dice.choice(self.homes), self.team.server
        before = _last_try(home)
        with home.spawn("sync") as syncing:
            _wait_until_begun(home, syncing, before)
            time.sleep(self.dice.uniform(0, 0.15))
            server.process.kill()
            server.process.wait()
            assert syncing.wait(120) in (0, 1)
        for _ in range(3):
            self.write(f"{next(self.outages)} in an outage")
        assert home.error("sync") == "server_away"
        self.team.server = self.servers.enter_context(serving(server.world, "--port", server.port))

    def check(self):
        settle(*self.homes)
        states = [home.state() for home in (*self.homes, self.host)]
        assert states[0]
        assert all(state == states[0] for state in states)
        for home in self.homes:
            status = home.json("sync", "status")
            assert (status["waiting"], status["refused"]) == (0, 0)
            assert not any(map(home.has, self.purged))
        with self.host.opened():
            for (_, uid), text in self.written.items():
                # An entry that was merged before a purge was purged under its other id.
                if uid not in self.purged and (text.startswith("Fact") or self.host.has(uid)):
                    assert Revision.objects.filter(entry__uid=uid, text=text).exists(), text


def _last_try(home):
    return (home.data / "logins/default.tried").stat().st_mtime_ns


def _wait_until_begun(home, process, before):
    wait_until(lambda: _last_try(home) != before or process.poll() is not None, 120, every=0.005)


def play_out(team, seed, steps, kills=0):
    play = Play(team, seed)
    with play.servers:
        for step in range(steps):
            chance = play.dice.random()
            if chance < kills / 3:
                play.kill_server()
            elif chance < kills:
                play.sync_and_kill()
            elif chance < 0.4:
                play.sync_or_fail()
            else:
                play.write(step)
        play.check()
    return play


def test_three_homes_end_equal_and_lose_no_write(team):
    play_out(team, seed=1, steps=60)


@pytest.mark.slow
def test_they_do_so_when_syncs_and_the_server_are_killed(
    client_store, empty_store, tmp_path_factory
):
    with team_server(tmp_path_factory, empty_store) as server:
        team = Team(server.world, server, client_store, tmp_path_factory)
        play = play_out(team, seed=2, steps=100, kills=0.12)
    assert next(play.outages), "This seed never kills the server."
