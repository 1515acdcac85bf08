"""A real team server, and members' homes whose commands run in the test's own process."""

import itertools
import os
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from unittest import mock

import pytest
from django.db import connection

from bus.remote.client import background, lifecycle
from memory.access.actors import Actor
from memory.accounts import grants
from memory.accounts.models import Membership
from memory.core import credentials
from memory.models import User
from memory.projects import places
from memory.store import location, overrides
from memory.sync.models import ServerLink
from tests import postgres
from tests.inprocess import InProcess
from tests.serving import serving
from tests.world import World

ROLES = {"ana": "writer", "bob": "writer", "cy": "writer", "dee": "reader", "ada": "admin"}
_numbers = itertools.count()


class Home(InProcess):
    """Django is pointed at this home's store for the length of each command."""

    @classmethod
    def at(cls, folder, empty_store):
        home = cls(World(folder))
        postgres.furnish(home, empty_store)
        return home

    @contextmanager
    def opened(self):
        connection.close()
        with (
            mock.patch.dict(connection.settings_dict, NAME=self.database),
            mock.patch.dict(os.environ, self.env, clear=True),
            overrides.opened(location.settings()) if postgres.URL in self.env else nullcontext(),
        ):
            try:
                yield
            finally:
                connection.close()

    def run(self, *args, **options):
        with self.opened():
            return super().run(*args, **options)

    @property
    def installed(self):
        """The same home, through the installed command."""
        world = World.__new__(World)
        vars(world).update(vars(self))
        return world

    def project(self):
        with self.opened():
            return places.register(places.locate(self.repo))

    def task(self, ref):
        return self.json("task", "show", ref)

    def link_to(self, url):
        with self.opened():
            credentials.save(replace(credentials.require(), url=url))
            ServerLink.objects.update(url=url)


class Host:
    """The server's own home, which is also its owner's laptop."""

    def __init__(self, home):
        self.home, self.running = home, ExitStack()
        home.run("access", "init")
        self.tokens = {}
        for name, role in ROLES.items():
            home.run("access", "user", "add", name, "--role", role, "--url", "http://127.0.0.1:1")
            with home.opened():
                self.tokens[name] = grants.issue(Actor(), User.objects.get(username=name))["token"]
        self.server = self.running.enter_context(serving(home))


class Team:
    """One new project, of which every user is a member."""

    def __init__(self, host, folder, empty_store):
        self.host, self.folder, self.empty_store, self.homes = host, folder, empty_store, []
        self.owner = Home(host.home)
        self.owner.repo = self.owner.new_repo(f"shop-{next(_numbers)}")
        self.project = self.owner.project().pk
        with self.owner.opened():
            for user in User.objects.filter(username__in=ROLES):
                Membership.objects.create(user=user, project_id=self.project)

    def offline_home(self):
        self.homes.append(Home.at(self.folder / f"home-{len(self.homes)}", self.empty_store))
        return self.homes[-1]

    def home(self, name, home=None):
        home, url = home or self.offline_home(), self.host.server.url
        link = ServerLink(home.project().pk, server_project=self.project, url=url, user=name)
        with home.opened():
            login = credentials.Login(url, self.host.tokens[name], name)
            credentials.save(login)
            link.profile = login.profile
            link.save()
            lifecycle.when_online(Actor(), link)
        return home

    def disconnect(self, home):
        with home.opened():
            lifecycle.when_offline(Actor(), link := ServerLink.objects.get())
            link.delete()


@pytest.fixture(scope="package")
def host(tmp_path_factory, empty_store):
    host = Host(Home.at(tmp_path_factory.mktemp("host").resolve(), empty_store))
    with host.running:
        yield host


@pytest.fixture(scope="package")
def laptop_store(tmp_path_factory, empty_store):
    """A member's store is on SQLite, whatever the server's is on."""
    if not isinstance(empty_store, postgres.Template):
        return empty_store
    world = World(tmp_path_factory.mktemp("laptop"))
    world.run("project", "list")
    return world.database


@pytest.fixture
def team(host, home, laptop_store, monkeypatch):
    # On busy cores a healthy server may take longer than a hook would wait.
    for wait in ("HOOK_WAIT_S", "USUAL_S"):
        monkeypatch.setattr(background, wait, 30)
    team = Team(host, home, laptop_store)
    yield team
    for one in team.homes:
        one.stop_residents()


@pytest.fixture
def ids():
    """A session's id is unique on a server, and the tests share one."""
    number = next(_numbers)
    return [f"{letter * 4}{number:04}-0000-4000-8000-000000000000" for letter in "abcde"]
