"""Ways to look at a board: through a browser's tab, or as a bare stream."""

import http.client
import json
from contextlib import closing, contextmanager
from dataclasses import dataclass

from playwright.sync_api import expect

from tests.serving import request


class Board:
    def __init__(self, page):
        self.page = page
        self.panel, self.form, self.feed, self.toast, self.connection = (
            page.locator(f"#{name}") for name in ("panel", "sheet", "feed", "toast", "connection")
        )
        expect(self.connection).to_have_text("Live")

    def card(self, task, status):
        return self.page.locator(f"#column-{status} #{task}")

    def session(self, session):
        return self.page.locator(f"#session-{session}")

    def begin(self, task, action):
        self.page.click(f"#{task}")
        self.panel.get_by_role("button", name=action).click()
        expect(self.form).to_be_visible()

    def fill(self, **fields):
        for name, value in fields.items():
            self.form.locator(f"[name={name}]").fill(value)

    def submit(self, **fields):
        self.fill(**fields)
        self.form.locator(".primary").click()
        expect(self.form).to_be_hidden()


@dataclass
class Message:
    event: str
    id: str
    html: str


def log_in(server):
    """The session's cookie, as a Cookie header has it."""
    cookies = request("GET", server.login_link()).headers.get_all("Set-Cookie")
    return next(cookie.split(";")[0] for cookie in cookies if "session" in cookie.split("=")[0])


@contextmanager
def streaming(server, query, headers):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request("GET", f"/board/stream?{query}", headers=headers)
        response = connection.getresponse()
        assert response.headers["Content-Type"] == "text/event-stream", response.status
        yield _messages(response)


def _messages(lines):
    fields = {}
    for line in lines:
        name, _, value = line.decode().rstrip("\n").partition(": ")
        fields[name] = value
        if name == "data":
            yield Message(fields["event"], fields["id"], json.loads(value).get("html", ""))
