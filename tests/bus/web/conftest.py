"""One server and browser for all of these tests, as they start slowly, and a project for each."""

import copy
import itertools

import pytest

from tests import postgres
from tests.browser import VIEWPORT, blank_tab, chromium, visiting
from tests.bus.web.boards import Board, log_in
from tests.serving import serving
from tests.world import World

_numbers = itertools.count()


@pytest.fixture(scope="session")
def site(tmp_path_factory, empty_store):
    world = World(tmp_path_factory.mktemp("site").resolve())
    postgres.furnish(world, empty_store)
    world.start_resident()
    try:
        with serving(world) as server:
            yield server
            assert "Traceback" not in server.log.read_text()
    finally:
        world.stop_residents()


@pytest.fixture(scope="session")
def cookie(site):
    return log_in(site)


@pytest.fixture
def team(site):
    """The server's world, seen from a new project whose id is `project`."""
    world = copy.copy(site.world)
    world.repo = world.new_repo(f"project-{next(_numbers)}")
    world.run("team", "on")
    world.project = world.json("project", "info")["id"]
    world.coder, world.planner = (f"{next(_numbers):08}-0000-4000-8000-{'0' * 12}" for _ in "cp")
    return world


@pytest.fixture(scope="package")
def browser():
    """Closed with this folder: while Playwright's event loop runs, the ORM refuses this thread."""
    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def profile(site, cookie):
    name, value = cookie.split("=")
    state = {"cookies": [{"name": name, "value": value, "url": site.url}]}
    return {"storage_state": state, "reduced_motion": "reduce"}


@pytest.fixture(scope="package")
def lasting_tab(browser, profile):
    with blank_tab(browser, **profile) as opened:
        yield opened


@pytest.fixture
def visit(lasting_tab, site, team):
    """Opens a page of the test's project. A new tab costs more than most tests, so they share."""
    page, faults = lasting_tab

    def at(path):
        page.goto(f"{site.url}{path}?project={team.project}")
        return page

    yield at
    found, faults[:] = list(faults), []
    page.context.set_offline(False)
    page.set_viewport_size(VIEWPORT)
    page.goto(f"{site.url}/static/aisquare/icon.svg")
    page.evaluate("localStorage.clear(), sessionStorage.clear()")
    assert not found


@pytest.fixture
def board(visit):
    return Board(visit("/"))


@pytest.fixture
def own_board(browser, site, profile, team):
    """In a profile of its own, for a test that opens tabs, logs out or alters the browser."""
    with visiting(browser, f"{site.url}/?project={team.project}", **profile) as page:
        yield Board(page)
