from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.browser import visiting

PARTS = ["stream", "feed", "search?q=x", "column/todo", "task/x", "session/x", "do/add"]


def test_a_stranger_is_told_to_run_aisquare_open(site):
    redirect = site.request("GET", "/")
    assert redirect.status == 302
    assert "aisquare open" in site.request("GET", redirect.headers["Location"]).text


@pytest.mark.parametrize("part", PARTS)
def test_every_part_needs_a_login_and_a_bearer_key_is_none(site, part):
    reply = site.request("GET", f"/board/{part}", headers=site.bearer)
    assert (reply.status, reply.text) == (401, "")


def test_a_write_without_its_csrf_token_is_refused(site, cookie, team):
    headers = {"Cookie": cookie, "Content-Type": "application/x-www-form-urlencoded"}
    reply = site.request("POST", f"/board/do/add?project={team.project}", "title=x", headers)
    assert reply.status == 403
    assert team.json("task", "list") == []


def test_the_page_allows_only_its_own_scripts_and_styles(site, cookie):
    policy = site.request("GET", "/", headers={"Cookie": cookie}).headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert {source for rule in policy.split(";") for source in rule.split()[1:]} == {
        "'self'",
        "'none'",
    }


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [
        ("/?project=%3Cb%3E", 404, "no project &#x27;&lt;b&gt;"),
        ("/board/task/%00zz", 404, "No task"),
        ("/board/session/no/body", 404, "No session"),
        ("/board/column/nope", 400, "no column"),
        ("/board/do/drop", 400, "no action"),
        ("/board/column/todo?page=-9", 200, "To do"),
        (f"/board/feed?up_to={'9' * 30}", 200, ""),
        ("/board/search?q=%22x%20NOT%20c%2B%2B%00", 200, "No entry"),
    ],
)
def test_a_bad_address_is_explained(site, cookie, path, status, said):
    reply = site.request("GET", path, headers={"Cookie": cookie})
    assert reply.status == status
    assert said in reply.text


@pytest.mark.slow
def test_another_port_of_this_machine_gets_no_cookie(site, browser):
    received = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(str(self.headers))
            self.send_error(404)

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as other,
        visiting(browser, site.login_link()) as page,
    ):
        Thread(target=other.serve_forever, daemon=True).start()
        board = page.url
        for name in ("127.0.0.1", "localhost"):
            with page.expect_navigation():
                page.evaluate("url => { location = url }", f"http://{name}:{other.server_port}/")
            assert page.goto(board).url == board and "login" not in board
        other.shutdown()
    assert len(received) >= 2 and "aisquare" not in "".join(received)


def test_only_a_good_link_tells_a_browser_its_private_name(site):
    browsing = {"Sec-Fetch-Mode": "navigate"}
    assert ".localhost" not in str(site.request("GET", "/login?code=x", headers=browsing))
    path = site.login_link().removeprefix(site.url)
    reply = site.request("GET", path, headers=browsing)
    assert reply.headers["Location"].endswith(f".localhost:{site.port}{path}")
    assert "session" not in str(reply.headers.get_all("Set-Cookie"))
