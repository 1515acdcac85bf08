"""A real server: what stays open, and the `access` commands from a member's machine."""

import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memory.accounts import throttle, tokens
from tests.memory.accounts.cast import OUTSIDER
from tests.serving import request, serving
from tests.world import World

pytestmark = pytest.mark.slow

AS_MCP = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


@pytest.fixture
def server(team):
    with serving(team.host) as running:
        yield running
        assert "Traceback" not in running.log.read_text()


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def call_tool(server, token, name, project="", **arguments):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    body = json.dumps(call | {"params": {"name": name, "arguments": arguments}})
    return server.request("POST", f"/mcp?project={project}", body, AS_MCP | bearer(token))


def test_streams_and_polls_end_with_their_viewers_access(team, server):
    team.host.run("note", "Before")
    for name, how in [("wendy", "revoke"), ("rita", "disable"), ("adam", "remove")]:
        link = f"/login?code={team.api(name).post('auth/link')['code']}"
        cookies = server.request("GET", link).headers.get_all("Set-Cookie")
        cookie = {"Cookie": "; ".join(one.partition(";")[0] for one in cookies)}
        poll = "/api/v1/events?project=shop&since_seq=1&wait=55"
        with (
            closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)) as board,
            ThreadPoolExecutor(1) as pool,
        ):
            polled = pool.submit(server.request, "GET", poll, None, bearer(team.api(name).token))
            board.request("GET", f"/board/stream?project={team.shop}", headers=cookie)
            stream = board.getresponse()
            state = next(
                line for line in stream if line.startswith(b"data:") and b"Sessions" in line
            )
            assert b"shop" in state and b">other<" not in state
            assert str(team.host.home).encode() not in state
            team.cut(name, how)
            assert polled.result(30).status in (401, 404)
            stream.read()


def test_mcp_knows_its_user(team, server):
    def said(name, tool, **arguments):
        return call_tool(server, team.api(name).token, tool, **arguments).text

    assert "ctx_" in said("wendy", "entry_create", text="Deploy on Fridays")
    assert "mcp:remote~wendy" in said("rita", "recall", query="deploy")
    assert "not_allowed" in said("rita", "entry_create", text="Mine")
    assert "Fridays" not in said(OUTSIDER, "recall", query="deploy")
    assert ("rita", "entry create") in team.refusals()
    team.access("user", "update", "wendy", "--add-project", "other")
    assert "ctx_" in said("wendy", "entry_create", project="other", text="Deploy on Mondays")
    assert "Mondays" in said(OUTSIDER, "recall", query="deploy")
    # Never their own project in its place.
    for project in ("shop", team.shop, "nowhere"):
        assert "not_found" in said(OUTSIDER, "entry_create", project=project, text="Astray")
    guesses = [call_tool(server, tokens.new(), "briefing") for _ in range(throttle.TRIES + 1)]
    assert [reply.status for reply in guesses[-2:]] == [401, 429]
    assert guesses[-1].headers["Retry-After"]


def test_an_admin_manages_people_from_their_own_machine(team, server, tmp_path):
    laptop = World(tmp_path)
    laptop.env["AISQUARE_RESIDENT"] = "0"
    laptop.git("clone", "-q", team.host.repo, clone := tmp_path / "clone")
    laptop.repo = clone
    laptop.run("login", "--yes", team.access("key", "issue", "adam", "--join-code")["join_code"])

    added = laptop.json("access", "user", "add", "José", "--cap", "-delete")
    assert (added["url"], added["projects"][0]["id"]) == (server.url, team.shop)
    assert laptop.json("access", "user", "show", "josé") == team.access("user", "show", "José")
    assert laptop.json("access", "user", "update", "José", "--disable")["disabled"]
    key = laptop.json("access", "key", "issue", "--program", "--name", "ci")
    assert key["id"] in laptop.run("access", "key", "ls").stdout
    laptop.run("access", "key", "revoke", key["id"])
    assert laptop.error("access", "user", "update", "olga", "--disable") == "not_allowed"
    assert "REFUSED" in laptop.run("access", "log", "--deny-only").stdout
    for command in ("recover", "init"):
        assert laptop.error("access", command) == "not_allowed"
    assert request("GET", laptop.json("open")["login_url"]).status == 302
