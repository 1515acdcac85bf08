"""Who gets in. One server answers all of these."""

import json
import re
from http.cookies import SimpleCookie

import pytest

from tests import postgres
from tests.serving import request, serving
from tests.world import CODER, World, inside

ROUTES = ["/", "/admin/", "/api/v1/tasks", "/mcp", "/login", "/static/admin/css/base.css"]
AS_MCP = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
LIST_TOOLS = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})


@pytest.fixture(scope="module")
def server(tmp_path_factory, empty_store):
    world = World(tmp_path_factory.mktemp("door").resolve())
    world.env["AISQUARE_RESIDENT"] = "0"
    postgres.furnish(world, empty_store)
    with serving(world, "-v", "--allow-host", "Box.example", env=inside(CODER)) as running:
        yield running


@pytest.fixture(scope="module")
def login(server):
    link = server.login_link()
    return link, request("GET", link)


@pytest.fixture(scope="module")
def browser(login):
    cookies = [header.partition(";")[0] for header in login[1].headers.get_all("Set-Cookie")]
    return {"Cookie": "; ".join(cookies)}


def list_tools(server, headers):
    return server.request("POST", "/mcp", LIST_TOOLS, AS_MCP | headers)


def test_nothing_is_served_without_a_token_or_a_login(server):
    for path in ("/", "/admin/", "/admin/memory/entry/"):
        assert server.request("GET", path).headers["Location"].startswith("/admin/login/")
    assert server.request("GET", "/api/v1/tasks").status == 401
    for method in ("GET", "POST", "DELETE"):
        reply = server.request(method, "/mcp")
        assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert "--show-token" in reply.json()["message"]


def test_only_the_right_bearer_token_opens_mcp(server, browser):
    token = server.token
    for wrong in ("Bearer", f"Bearer {token}x", f"Basic {token}", token, "Bearer \xe9"):
        assert list_tools(server, {"Authorization": wrong}).status == 401
    assert list_tools(server, browser).status == 401
    assert "team_board" in list_tools(server, {"Authorization": f"bearer  {token}"}).text
    assert server.request("POST", "/mcp/", LIST_TOOLS, AS_MCP | server.bearer).status == 200


def test_a_token_is_no_browser_login(server):
    assert server.request("GET", "/admin/", headers=server.bearer).status == 302
    assert server.request("GET", f"/login?code={server.token}").status == 403


@pytest.mark.parametrize("path", ROUTES)
def test_a_foreign_host_or_origin_is_refused_even_with_credentials(server, browser, path):
    def status(**headers):
        return server.request("GET", path, headers=server.bearer | browser | headers).status

    for host in ("evil.example", "localhost.evil.example", "192.0.2.7", "a@localhost", ""):
        assert status(Host=host) == 421, host
    other_port = f"http://127.0.0.1:{server.port - 1}"
    for origin in ("https://evil.example", "null", other_port, f"{server.url}.evil.example"):
        assert status(Origin=origin) == 403, origin


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9", "[::1]:9", "box.example:9"])
def test_its_own_names_and_origins_are_let_in(server, browser, host):
    own = {"Host": host, "Origin": f"http://{host}"}
    assert list_tools(server, server.bearer | own).status == 200
    assert server.request("GET", "/admin/", headers=browser | own).status == 200


@pytest.mark.parametrize("path", ["/mcp", "/api/v1/entries", "/admin/login/"])
def test_a_huge_request_is_refused_whether_or_not_it_declares_its_length(server, path):
    declared = server.request("POST", path, headers=server.bearer | {"Content-Length": "5000000"})
    chunked = server.request("POST", path, iter([b"x" * (1 << 20)] * 5), server.bearer)
    for reply in (declared, chunked):
        assert (reply.status, reply.json()["error"]) == (413, "too_large")


def test_a_form_needs_its_csrf_token(server, browser):
    page = server.request("GET", "/admin/", headers=browser).text
    assert re.search(r'name="csrfmiddlewaretoken"', page)
    assert server.request("POST", "/admin/logout/", headers=browser).status == 403
    assert server.request("GET", "/admin/", headers=browser).status == 200


def test_a_login_link_works_once(login, browser):
    link, first = login
    assert (first.status, first.headers["Location"]) == (302, "/")
    again = request("GET", link)
    assert again.status == 403
    assert "aisquare open" in again.text
    assert "session" not in again.headers.get("Set-Cookie", "")
    assert request("GET", link, headers=browser).status == 302


def test_a_link_outlasts_a_preview_and_leads_only_to_our_own_pages(server, browser):
    link = server.world.json("open", "--admin")["login_url"]
    assert request("HEAD", link).status == 405
    assert request("GET", link).headers["Location"].startswith("/admin/?project=prj_")
    for elsewhere in ("//evil.example", "https://evil.example", "/%5Cevil.example", "/a%0Ab"):
        reply = server.request("GET", f"/login?next={elsewhere}", headers=browser)
        assert reply.headers["Location"] == "/"


def test_cookies_clash_with_no_other_local_site(login):
    cookies = SimpleCookie()
    for header in login[1].headers.get_all("Set-Cookie"):
        cookies.load(header)
    assert all(re.fullmatch(r"aisquare_(session|csrf)_\w{8}", name) for name in cookies)
    (session,) = (cookie for name, cookie in cookies.items() if "session" in name)
    assert (session["httponly"], session["samesite"]) == (True, "Lax")


def test_static_files_are_served_with_no_build_step_and_no_warning(server):
    assert server.request("GET", "/static/admin/css/base.css").status == 200
    assert "synchronous iterators" not in server.log.read_text()


def test_no_token_or_link_is_logged_or_stored(server, login):
    server.request("GET", f"/nowhere/{server.token}?token={server.token}")
    list_tools(server, server.bearer)
    log = server.log.read_text()
    assert "GET /login?code=[redacted]" in log
    assert "asq_" not in log
    assert server.world.files_holding(login[0].partition("code=")[2]) == []
    assert server.world.files_holding(server.token) == ["serve-token"]


def test_show_token_names_the_running_server_and_a_new_token_ends_the_old(server):
    old = server.bearer
    shown = server.world.json("serve", "--show-token")
    assert shown == {"url": f"{server.url}/mcp", "token": server.token}
    assert server.world.json("serve", "--new-token")["token"] == server.token
    assert list_tools(server, old).status == 401
    assert list_tools(server, server.bearer).status == 200


def test_a_second_server_on_the_port_points_to_the_first(server):
    assert "aisquare open" in server.world.run("serve", "--port", server.port, code=1).stderr
