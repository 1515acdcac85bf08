"""Starting, finding and stopping servers, and ports that somebody else holds."""

import signal
import socket
import sqlite3
import threading
from contextlib import closing
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import anyio
import httpx2
import pytest

from aisquare_site.cli import dispatch
from aisquare_site.server import control, registry, runner, sockets
from aisquare_site.server.gate import Gate
from memory.accounts.models import LoginLink
from memory.core.errors import AisquareError
from memory.projects import places
from tests.inprocess import InProcess
from tests.serving import request, serving
from tests.world import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def stranger():
    """Another program's port. It keeps what it hears, and passes it on if it has a `relay`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            listener.heard.append(f"{self.path} {self.headers}")
            self.send_response(200)
            self.end_headers()
            if listener.relay:
                self.wfile.write(request("GET", listener.relay + self.path).text.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        listener.heard, listener.relay = [], None
        threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
        yield listener
        listener.shutdown()


@pytest.fixture
def opening(store):
    yield store
    InProcess(store).run("serve", "--stop")


def test_a_busy_port_is_named_and_its_holder_hears_nothing(store, stranger):
    world, port = InProcess(store), stranger.server_port
    for command in ("serve", "open"):
        problem = world.json(command, "--port", port, code=1)
        assert (problem["error"], problem["ref"]) == ("port_busy", str(port))
    shown = world.run("serve", "--show-token", env={"AISQUARE_SERVE_PORT": str(port)})
    assert f"Another program is using port {port}" in shown.stderr
    assert stranger.heard == []


def test_open_starts_one_server_beside_a_busy_port_and_stop_ends_it(opening, stranger):
    (seen := opening.home / "seen").touch()
    browser = opening.home / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1$TZ$DJANGO_SETTINGS_MODULE" > {seen}\n')
    browser.chmod(0o700)
    env = {"AISQUARE_SERVE_PORT": str(stranger.server_port), "BROWSER": str(browser)}

    first = opening.run("open", env=env)
    assert f"using port {stranger.server_port}" in first.stderr
    assert wait_until(seen.read_text) == first.stdout
    assert request("GET", first.stdout.strip()).status == 302

    elsewhere = InProcess(opening).json("open", env=env, cwd=opening.new_repo("blog"))
    assert not elsewhere["started"]
    landing = request("GET", elsewhere["login_url"]).headers["Location"]
    assert landing.startswith("/memory/?project=prj_")
    assert opening.files_holding("asq_") == ["serve-token"]

    assert opening.json("serve", "--stop")["urls"] == [elsewhere["url"]]
    with pytest.raises(ConnectionRefusedError):
        request("GET", elsewhere["url"])
    assert stranger.heard == []


def test_a_listener_that_cannot_prove_itself_gets_no_link_even_by_relaying(store, server, stranger):
    (ours,) = registry.running()
    assert ours.is_listening()
    project, links_made = places.locate(store.repo).project, LoginLink.objects.count()

    with registry.registered(replace(ours, port=stranger.server_port)):
        for stranger.relay in (None, server.url):
            with pytest.raises(AisquareError, match="did not prove"):
                control.open_board(project, stranger.server_port)

    assert LoginLink.objects.count() == links_made
    assert len(stranger.heard) == 2
    assert not any("asq_" in said or ours.proof_key in said for said in stranger.heard)

    server.process.kill()
    server.process.wait()
    assert registry.running() == []


def test_ctrl_c_does_not_wait_for_open_streams(server):
    cookie = request("GET", server.login_link()).headers.get_all("Set-Cookie")[-1].split(";")[0]
    headers = f"Host: localhost\r\nAuthorization: Bearer {server.token}\r\nCookie: {cookie}"
    streams = []
    for path in ("/api/v1/events?wait=30", "/mcp", "/board/stream"):
        streams.append(socket.create_connection(("127.0.0.1", server.port), timeout=30))
        asked = f"GET {path} HTTP/1.1\r\n{headers}\r\nAccept: text/event-stream\r\n\r\n"
        streams[-1].sendall(asked.encode())
    assert b"text/event-stream" in streams[-1].recv(4096)

    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(30) == 0
    # uvicorn logs an error if it has to give up on a request.
    assert server.log.read_text() == ""
    assert list((server.world.data / "servers").iterdir()) == []
    for stream in streams:
        stream.close()


def test_an_idle_server_leaves_if_it_was_told_to(cold):
    with serving(cold, "--exit-when-idle", 1) as server:
        assert server.process.wait(30) == 0


def test_a_server_leaves_when_its_home_is_gone(server):
    server.world.data.rename(server.world.home / "moved")
    assert server.process.wait(30) == 0


def test_a_server_leaves_when_a_newer_version_migrates_the_store(server):
    with closing(sqlite3.connect(server.world.database)) as database, database:
        database.execute("INSERT INTO django_migrations VALUES (999, 'bus', '9999_later', '')")
    assert server.process.wait(30) == 1
    assert b"store_too_new" in server.process.stdout.read()


@pytest.mark.parametrize(
    ("words", "env", "code"),
    [
        (["--port", "70000"], {}, "usage"),
        (["--stdio", "--port", "1"], {}, "usage"),
        (["--allow-host", "*"], {}, "usage"),
        (["--port", "0", "--bind", "a..b"], {}, "invalid_value"),
        ([], {"AISQUARE_SERVE_PORT": "http"}, "invalid_value"),
    ],
)
def test_a_bad_address_is_explained(store, words, env, code):
    assert (
        InProcess(store).error("serve", *words, env=env, code=2 if code == "usage" else 1) == code
    )


def test_an_exposed_server_answers_to_addresses_and_its_own_names_only():
    """In memory: no test listens beyond loopback."""

    async def inner(scope, receive, send):
        await send({"type": "http.response.start", "status": 204})
        await send({"type": "http.response.body"})

    async def statuses(*hosts):
        gate = Gate(inner, hosts=sockets.machine_names("box"), any_address=True, body_bytes=9)
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(gate)) as client:
            return [
                (await client.get("http://localhost/", headers={"Host": host})).status_code
                for host in hosts
            ]

    assert anyio.run(statuses, "192.0.2.7:8747", "[2001:db8::1]", "box") == [204] * 3
    assert anyio.run(statuses, "evil.example", "192.0.2.7.evil.example") == [421] * 2
    assert [sockets.is_exposed(a) for a in ("0.0.0.0", "::", "127.0.0.2", "::1")] == [1, 1, 0, 0]
    assert sockets.url(sockets.reachable("::"), 80) == "http://[::1]:80"


def test_serving_beyond_loopback_warns_even_when_quiet(store, monkeypatch, capsys):
    sites = []
    monkeypatch.setattr(sockets, "is_exposed", lambda address: True)
    monkeypatch.setattr(runner, "run", lambda site, *_, **__: sites.append(site))

    assert dispatch.run("serve", ["--port", "0", "-q"]) == 0
    assert "plain HTTP" in capsys.readouterr().err
    assert sites[0].is_exposed
    assert socket.gethostname().lower() in sites[0].hosts
