import time

import pytest
from django.utils import timezone

from aisquare_site import spawn
from aisquare_site.transfer.connectors.base import SourceFailed
from aisquare_site.transfer.connectors.github_api import GitHubClient
from aisquare_site.transfer.connectors.kinds import github as kind
from aisquare_site.transfer.models import Connector
from memory.core import gitcommand, limits, transport
from memory.models import Entry
from tests.aisquare_site.transfer.connectors.github import Handler, standing_in

TOKEN = "a-token-of-no-known-shape"


@pytest.fixture
def github():
    with standing_in() as server:
        for number in range(1, 6):
            server.put(number)
        yield server


def add(cli, github, *flags, name="acme/shop", **options):
    return cli("connectors", "add", "github", name, "--api-url", github.url, *flags, **options)


def sync(cli, *flags, **options):
    return cli("connectors", "sync", *flags, **options)[0]


def titles():
    return sorted(Entry.objects.active().values_list("title", flat=True))


def test_it_pages_skips_pull_requests_and_then_asks_only_for_changes(cli, github):
    github.put(6, pull_request={})
    github.put(5, body=None, user=None, labels=[{"name": "bug"}])
    assert add(cli, github, name="Acme/Old")["entries"] == 5
    assert Entry.objects.get(title__startswith="#5").tags == ["issue", "open", "bug"]
    github.put(2, state="closed", state_reason="not_planned")
    assert sync(cli)["last_run"] == {"created": 0, "updated": 1, "retired": 0, "returned": 0}
    assert "since=" in github.requests[-1][0]
    assert "#2 (closed as not planned) Issue 2" in titles()
    sync(cli)
    assert sync(cli)["health"] == "ok"
    assert github.requests[-1][2] == 304


def test_only_githubs_own_word_retires_an_issue(cli, github):
    add(cli, github)
    del github.issues[1]
    github.unlisted, github.transferred = {2, 3}, {3}
    assert sync(cli)["last_run"]["retired"] == 0
    github.fail_in(1, 502)
    assert sync(cli, "--full", code=1)["entries"] == 5
    assert sync(cli, "--full")["last_run"]["retired"] == 2
    assert [title[:2] for title in titles()] == ["#2", "#4", "#5"]


@pytest.mark.parametrize(
    ("status", "headers", "message", "rest"),
    [
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": 1_800}, "", 1_800),
        (429, {"Retry-After": "300"}, "", 300),
        (403, {}, "You have exceeded a secondary rate limit.", 60),
    ],
)
def test_a_rate_limit_is_waited_out_and_the_pass_goes_on(
    cli, github, status, headers, message, rest
):
    headers = {k: v if isinstance(v, str) else int(time.time()) + v for k, v in headers.items()}
    github.fail_in(2, status, headers, {"message": message})
    added = add(cli, github, code=1)
    assert (added["health"], added["entries"]) == ("rate-limited", 2)
    waits = Connector.objects.get().next_run_at - timezone.now()
    assert rest - 30 < waits.total_seconds() <= rest
    sync(cli, "--full", code=1)
    assert len(github.requests) == 2
    Connector.objects.update(not_before=timezone.now())
    assert sync(cli)["entries"] == 5
    assert len(github.requests) == 4


def test_a_long_pass_is_taken_in_parts(cli, github, monkeypatch):
    monkeypatch.setattr(kind, "PAGES_IN_A_RUN", 1)
    assert add(cli, github)["last_run"]["created"] == 5
    assert sync(cli, "--full")["last_run"]["retired"] == 0


def test_failures_name_their_cause_and_lose_nothing(cli, github):
    add(cli, github)
    for status, body, said in [
        (401, {"message": f"Bad credentials {TOKEN}"}, "Renew the token"),
        (404, {}, "repository's name"),
        (410, {}, "issues on"),
        (200, b"<html>Log in to the Wi-Fi", "list of issues"),
        (200, [{"number": "x"}, 7], "list of issues"),
        (200, b"[" * 100_000, "list of issues"),
    ]:
        github.fail_in(1, status, body=body)
        ran = sync(cli, "--full", code=1, env={"GITHUB_TOKEN": TOKEN})
        assert (ran["health"], ran["entries"]) == ("failing", 5)
        assert said in ran["error"]
        assert not cli.world.files_holding(TOKEN)


def test_the_token_goes_to_no_other_address(cli, github):
    with standing_in() as other:
        env = {"GITHUB_TOKEN": TOKEN}
        github.fail_in(1, 301, {"Location": f"{other.url}/repos/acme/shop/issues"})
        assert "pointed to" in add(cli, github, env=env, code=1)["error"]
        github.fail_in(1, 200, {"Link": f'<{other.url}/x>; rel="next"'}, [github.issues[1]])
        assert "pointed to" in sync(cli, env=env, code=1)["error"]
        assert other.requests == []
    assert {sent for _, sent, _ in github.requests} == {f"Bearer {TOKEN}"}


def test_a_token_file_must_be_private(cli, github, home):
    (file := home / "token").write_text(f"\ufeff{TOKEN}\r\n")
    file.chmod(0o644)
    assert "chmod 600" in add(cli, github, "--token-file", file, code=1)["message"]
    file.chmod(0o600)
    add(cli, github, "--token-file", file)
    assert github.requests[0][1] == f"Bearer {TOKEN}"
    assert not cli.world.files_holding(TOKEN)


def test_a_worker_gets_the_token_only_if_a_connector_needs_it(cli, github, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    assert "GITHUB_TOKEN" not in spawn.worker_environment()
    add(cli, github)
    assert spawn.worker_environment()["GITHUB_TOKEN"] == TOKEN
    assert "GITHUB_TOKEN" not in gitcommand.environment()


def test_names_and_addresses_are_checked_without_a_request(cli, store):
    from memory.projects import places

    place = places.locate(store.new_repo("web", "git@github.com:Acme/Web.git"))
    for typed in (None, "acme/web", "https://github.com/acme/web/issues", "github.com/acme/web"):
        assert kind.configure(place, typed, {}) == ("acme/web", {})
    for typed, options in [
        *((bad, {}) for bad in ("web", "acme/..", "acme/a?b", "https://git.example/acme/web")),
        *(("a/b", {"api_url": url}) for url in ("http://git.example", "https://u:p@git.example")),
    ]:
        with pytest.raises(kind.AisquareError):
            kind.configure(place, typed, options)


def test_a_reply_over_the_limit_is_refused(github, monkeypatch):
    monkeypatch.setattr(limits, "INPUT_BYTES", 1 << 20)
    github.fail_in(1, 200, body=b" " * (2 << 20))
    with pytest.raises(SourceFailed, match="its reply is over 1 MB"):
        GitHubClient({"api_url": github.url}).get(github.url)


def test_a_proxy_gets_a_tunnel_and_never_the_token(github, monkeypatch):
    seen = []

    def refuse(handler):
        seen.append((handler.path, handler.headers["Authorization"]))
        handler.send_error(403)

    monkeypatch.setattr(Handler, "do_CONNECT", refuse, raising=False)
    monkeypatch.setattr(transport, "is_loopback", lambda host: False)
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    url, host = github.url.replace("http:", "https:"), github.url.removeprefix("http://")
    for proxy in (host, f"unknown://{host}"):
        monkeypatch.setenv("https_proxy", proxy)
        with pytest.raises(SourceFailed, match="did not answer"):
            GitHubClient({"api_url": url}).get(url)
    assert seen == [(host, None)]
