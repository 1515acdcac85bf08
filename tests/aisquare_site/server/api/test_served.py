"""What only a real server shows: races, long polls, and the docs in a browser."""

import json
import os
import socket
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.aisquare_site.server.api.calling import over_http
from tests.browser import chromium, logged_in
from tests.world import wait_until

RIVALS = 20
WAITERS = 30


@pytest.fixture
def api(shared_server):
    return over_http(shared_server)


def at_once(act):
    start = threading.Barrier(RIVALS)

    def run(number):
        start.wait()
        return act(number)

    with ThreadPoolExecutor(RIVALS) as pool:
        return list(pool.map(run, range(RIVALS)))


def start_poll(server, query):
    """A request that has been sent, and whose answer `answer_of` reads."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    head = f"Host: 127.0.0.1\r\nAuthorization: Bearer {server.token}"
    connection.sendall(f"GET /api/v1/events?{query} HTTP/1.0\r\n{head}\r\n\r\n".encode())
    return connection


def answer_of(connection):
    with connection, connection.makefile("rb") as reply:
        return json.loads(reply.read().partition(b"\r\n\r\n")[2])


@pytest.mark.parametrize("prefix", ["racer-", None])
def test_twenty_callers_race_for_a_task_and_one_wins(api, prefix):
    path = f"tasks/{api.add('tasks', title='Race', again=True)['id']}/claim"
    statuses = at_once(lambda n: api.named(prefix and f"{prefix}{n}").raw("POST", path)[0])
    assert Counter(statuses) == {200: 1, 409: RIVALS - 1}


def test_twenty_callers_drain_a_queue_without_sharing_a_task(api):
    added = [api.add("tasks", title=f"Job {n}", role="drain")["id"] for n in range(RIVALS // 2)]
    taken = at_once(lambda n: api.named(f"w{n}").post("tasks/next", {"role": "drain"}))
    assert sorted(task["id"] for task in taken if task) == sorted(added)


def test_a_long_poll_outlasts_other_writes_and_wakes_at_another_process(api, shared_server):
    head = api.get("events")["latest_seq"]
    poll = start_poll(shared_server, f"since_seq={head}&wait=120&kind=decision")
    api.add("entries", text="Not on the bus")
    api.add("notes", text="Not a decision")
    assert api.get("events", since_seq=head + 1, wait=0.2)["items"] == []
    api.world.run("note", "JWT it is", "--kind", "decision")
    page = answer_of(poll)
    assert [event["payload"]["text"] for event in page["items"]] == ["JWT it is"]
    assert page["cursor"] == head + 2


def test_polls_that_wake_together_each_get_their_own_answer(api, shared_server):
    head = f"since_seq={api.get('events')['latest_seq']}&wait=120"
    kinds = ("question", "result", "question")
    polls = [
        start_poll(shared_server, f"{head}&session=w{n}&kind={k}") for n, k in enumerate(kinds)
    ]
    api.get("events", since_seq=api.get("events")["latest_seq"], wait=0.2)
    for kind in ("result", "question"):
        api.add("notes", text=kind, kind=kind)
    assert tuple(answer_of(poll)["items"][0]["payload"]["text"] for poll in polls) == kinds


def test_a_poll_that_cannot_be_answered_does_not_wait(api):
    head = api.get("events")["latest_seq"]
    assert api.get("events", since_seq=head + 1000, wait=120)["cursor"] == head
    assert api.error("GET", "events", wait=120, project="nowhere") == (404, "not_found")
    assert api.error("GET", "events", wait=120, headers={"Authorization": ""})[0] == 401


@pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="It counts threads in /proc.")
def test_waiting_callers_hold_no_thread_or_handle_and_may_hang_up(api, shared_server):
    process = Path(f"/proc/{shared_server.process.pid}")

    def held():
        files = [os.path.realpath(link) for link in (process / "fd").iterdir()]
        logs = sum(name.endswith(".sqlite3-wal") for name in files)
        return max(logs, len(list((process / "task").iterdir())))

    query = f"since_seq={api.get('events')['latest_seq']}&wait=120"
    before = held()
    with ExitStack() as stack:
        polls = [stack.enter_context(start_poll(shared_server, query)) for _ in range(WAITERS)]
        api.get("events", since_seq=api.get("events")["latest_seq"], wait=0.5)
        wait_until(lambda: held() < before + WAITERS // 3)
        polls.pop().close()
        api.add("notes", text="Wake up")
        assert {answer_of(poll)["count"] for poll in polls} == {1}


@pytest.mark.browser
def test_the_docs_page_works_with_nothing_from_elsewhere(shared_server):
    asked = []
    with chromium() as browser, logged_in(browser, shared_server) as page:
        page.on("request", lambda request: asked.append(request.url))
        page.goto(f"{shared_server.url}/api/v1/docs")
        page.get_by_text("Claim Task", exact=True).click()
        page.get_by_text("claim_lost").first.wait_for()
    assert all(url.startswith((shared_server.url, "data:")) for url in asked)


@pytest.mark.browser
def test_the_docs_page_follows_the_theme(shared_server):
    with chromium() as browser, logged_in(browser, shared_server) as page:
        page.goto(f"{shared_server.url}/api/v1/docs")
        root, title = page.locator("html"), page.locator(".info .title")
        dark_ink = title.evaluate("title => getComputedStyle(title).color")
        page.emulate_media(color_scheme="dark")
        expect(root).to_have_class("dark-mode")
        expect(title).not_to_have_css("color", dark_ink)
        page.get_by_role("button", name="Change the theme").click()
        expect(title).to_have_css("color", dark_ink)
