"""The configuration in docs/server.md."""

import json
import re

import pytest

from tests import postgres
from tests.outside import CHECKOUT
from tests.serving import serving
from tests.world import World, wait_until

HOST = "memory.example.com"
THROUGH_PROXY = {"Host": HOST, "X-Forwarded-Proto": "https", "X-Forwarded-For": "203.0.113.7"}


@pytest.fixture(scope="module")
def server(tmp_path_factory, empty_store):
    world = World(tmp_path_factory.mktemp("deploy").resolve())
    page = (CHECKOUT / "docs/server.md").read_text("utf-8")
    world.env |= dict(re.findall(r"(?m)^(AISQUARE_(?:PUBLIC_URL|LOG_FORMAT))=(.+)", page))
    postgres.furnish(world, empty_store)
    with serving(world) as running:
        yield running


@pytest.mark.slow
def test_it_passes_djangos_checks_for_deployment(server):
    said = server.world.run("manage", "check", "--deploy", "--fail-level", "WARNING").stdout
    assert "no issues (0 silenced)" in said


def test_a_login_goes_over_tls_only(server):
    link = server.login_link().removeprefix(f"https://{HOST}")
    plain = server.request("GET", link, headers={"Host": HOST})
    assert (plain.status, plain.headers["Location"]) == (301, f"https://{HOST}{link}")
    reply = server.request("GET", link, headers=THROUGH_PROXY)
    assert reply.status == 302 and "max-age" in reply.headers["Strict-Transport-Security"]
    assert all("Secure" in cookie for cookie in reply.headers.get_all("Set-Cookie"))


def test_health_needs_neither_a_key_nor_a_name(server):
    reply = server.request("GET", "/health", headers={"Host": "10.0.0.7"})
    assert (reply.status, reply.json()) == (200, {"status": "ok"})


def test_requests_are_logged_as_json_without_secrets(server):
    server.request("GET", f"/{server.token}?q=private", headers=THROUGH_PROXY)
    wait_until(lambda: "[redacted]" in server.log.read_text())
    line = json.loads(server.log.read_text().splitlines()[-1])
    assert (line["method"], line["path"], line["status"]) == ("GET", "/[redacted]", 404)
    assert line["client"].startswith("203.0.113.7") and "private" not in server.log.read_text()


def test_a_public_address_must_be_https(server):
    env = {"AISQUARE_PUBLIC_URL": f"http://{HOST}"}
    assert "must be like https" in server.world.run("serve", env=env, code=1).stderr
