"""A real Chromium. Import the fixtures into the conftest.py of a folder that needs them."""

import shutil
import tempfile
from contextlib import contextmanager

import pytest

from tests import outside
from tests.world import scratch_env

# The headless shell is the same engine with no windows around it, and takes far less time.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE *localhost"
# Left alone, it emulates a GPU and starts a spare renderer for each tab.
FRUGAL = ("--disable-gpu", "--renderer-process-limit=1", "--disable-site-isolation-trials")
# Only ends a test that would hang.
PATIENCE_MS = 30_000
VIEWPORT = {"width": 1440, "height": 900}


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    found = (shutil.which(name, path=outside.ENVIRON.get("PATH")) for name in NAMES)
    program = next(filter(None, found), None)
    if program is None:
        required = outside.ENVIRON.get("AISQUARE_TEST_REQUIRE_CLIENTS") == "1"
        (pytest.fail if required else pytest.skip)("There is no chromium on PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with (
        tempfile.TemporaryDirectory(prefix="chromium-", ignore_cleanup_errors=True) as home,
        sync_playwright() as playwright,
    ):
        yield playwright.chromium.launch(
            executable_path=program, env=scratch_env(home), args=[LOOPBACK_ONLY, *FRUGAL]
        )


@contextmanager
def visiting(browser, url, **options):
    """A tab in a profile of its own. A script error or a breach of the CSP fails the test."""
    with blank_tab(browser, **options) as (page, faults):
        page.goto(url)
        yield page
    assert not faults


@contextmanager
def logged_in(browser, server):
    """A tab on the board at `server.url`. Opening the link in it would lead to another name."""
    with visiting(browser, "about:blank") as page:
        page.request.get(server.login_link())
        page.goto(server.url)
        yield page


@contextmanager
def blank_tab(browser, **options):
    """The tab, and a list in which its script errors and breaches of the CSP collect."""
    faults = []

    def note_breach(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    with browser.new_context(**{"viewport": VIEWPORT, **options}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", note_breach)
        yield context.new_page(), faults


@contextmanager
def leaving(page):
    """Wait for the page that the block leads to, and for its scripts, which Playwright does not.

    `expect_navigation` would be content with a change of address in the old page.
    """
    page.wait_for_load_state()
    with page.expect_event("load"):
        yield


def follow(control):
    """Click what leads to a page, and wait until that has loaded."""
    with leaving(control.page):
        control.click()


@pytest.fixture(scope="module")
def browser():
    """Closed with its module: while Playwright's event loop runs, the ORM refuses this thread."""
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser, server):
    """Logged in, and showing the board."""
    with logged_in(browser, server) as tab:
        yield tab
