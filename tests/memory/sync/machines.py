"""A real team server, and homes whose commands run in the test's own process."""

import itertools
import shutil
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import replace
from unittest import mock

from memory.core import caller, credentials, stamps, transport
from memory.core.errors import AisquareError
from memory.models import Entry
from memory.store import overrides
from tests.inprocess import InProcess
from tests.world import World

_numbers = itertools.count(1)
DAY = 86_400


class Machine(InProcess):
    """Several can take turns in one test, since each opens its own store."""

    user = ""

    @contextmanager
    def opened(self):
        who = replace(caller.Caller.of_this_process(), env=self.env, cwd=self.repo)
        with overrides.in_home_of(who):
            yield

    def run(self, *args, **options):
        with self.opened():
            return super().run(*args, **options)

    def sync(self, **options):
        return self.json("sync", **options)

    def show(self, uid):
        return self.json("context", "show", uid)

    def edit(self, uid, text):
        self.run("context", "edit", uid, "--text", text)

    def history(self, uid):
        return [(one["action"], one["text"]) for one in self.json("context", "history", uid)]

    def held(self):
        """The texts of what is active here, in both pools."""
        return sorted(self.texts("list", "-n", 10_000))

    def state(self):
        """All that must be equal on synced machines, by id."""
        from memory.sync import records

        project = self.json("project", "info")["id"]
        with self.opened():
            pool = records.SyncPool(project, 1, self.user)
            keys = list(pool.entries().exclude(status="deleted").values_list("pk", flat=True))
            return {r.id: r.model_dump(exclude={"stamp"}) for _, r in records.read(pool, keys)}

    def has(self, uid):
        with self.opened():
            return Entry.objects.filter(uid=uid).exists()

    def call(self, route, **body):
        """As a client that is not ours might."""
        with self.opened():
            return transport.call(credentials.require(), "POST", f"sync/{route}", body)

    def copy_store(self, source, target):
        with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
            old.backup(new)


class Team:
    """One repository on a server that other tests share, so every name is its own."""

    def __init__(self, host, server, template, folders):
        self.server, self.template, self.folders = server, template, folders
        self.number = next(_numbers)
        self.remote = f"https://git.example/team/shop-{self.number}.git"
        self.host = Machine(host)
        self.host.user = "owner"
        self.host.repo = host.new_repo(f"shop-{self.number}", self.remote)
        self.users = set()

    def machine(self):
        """With a clone of the repository, and not logged in."""
        machine = Machine(World(self.folders.mktemp("machine").resolve()))
        machine.env["AISQUARE_RESIDENT"] = "0"
        machine.git("remote", "add", "origin", self.remote)
        machine.data.mkdir(0o700)
        shutil.copy(self.template, machine.database)
        return machine

    def name(self, user):
        return f"{user}{self.number}"

    def code(self, user, role="writer"):
        """For a new user, or for a known one's further machine."""
        name, url = self.name(user), ("--url", self.server.url)
        if name in self.users:
            return self.host.json("access", "key", "issue", name, "--join-code", *url)["join_code"]
        self.users.add(name)
        return self.host.json("access", "user", "add", name, "--role", role, *url)["join_code"]

    def member(self, user, role="writer", machine=None):
        machine = machine or self.machine()
        machine.user = machine.json("login", self.code(user, role), "--yes")["user"]
        return machine

    def update(self, user, *flags):
        self.host.run("access", "user", "update", self.name(user), *flags)


def settle(*machines):
    for machine in (*machines, *machines[:-1]):
        machine.sync()


@contextmanager
def cut_off(route, *, after=0, delivered=False):
    """The network fails at a call of `route`: before it arrives, or on the way back."""
    real, calls = transport.call, itertools.count()

    def call(login, method, path, *args, **options):
        if not (path.startswith(route) and next(calls) >= after):
            return real(login, method, path, *args, **options)
        if delivered:
            real(login, method, path, *args, **options)
        raise AisquareError(transport.AWAY, "The line was cut.")

    with mock.patch.object(transport, "call", call):
        yield


@contextmanager
def clock_off_by(seconds):
    """This process's wall clock is wrong. The server's is not."""
    from datetime import datetime, timedelta

    from django.utils import timezone

    class Skewed(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(seconds=seconds)

    real = stamps.clock
    with (
        mock.patch.object(timezone, "datetime", Skewed),
        mock.patch.object(stamps, "clock", lambda: real() + seconds * 1_000_000),
    ):
        yield
