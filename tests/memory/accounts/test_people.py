"""The `access` commands, join codes, keys, and who may change whom."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.access import audit
from memory.access.actors import Actor
from memory.accounts import auditlog, grants, joincodes, throttle, tokens
from memory.accounts.models import FailedLogins, Invitation
from memory.core.errors import AisquareError
from memory.core.redaction import redact
from memory.models import AuditRecord, Entry, User
from memory.store.transactions import writing
from tests.inprocess import InProcess
from tests.memory.accounts.cast import HOST, OUTSIDER, api_for, browser

REFUSED, BAD_KEY = (403, "not_allowed"), (401, "unauthorized")
URL = "https://memory.example.com"


def join(team, code, expect=200):
    return api_for(team.host, "").post(
        "auth/join", {"code": code}, headers={"Authorization": ""}, expect=expect
    )


@settings(max_examples=30)
@given(st.text(st.characters(codec="utf-8"), min_size=1, max_size=200))
def test_a_join_code_holds_its_address_and_is_redacted(address):
    code = joincodes.encode(address, secret := tokens.new())
    assert joincodes.parse(f' "{code[:40]}\r\n{code[40:]}"\n') == (address, secret)
    assert secret[-48:] not in redact(f"run aisquare login {code} now", "standard")
    with pytest.raises(AisquareError, match="whole join code"):
        joincodes.parse(code[:-1])


def test_nothing_is_managed_or_counted_before_init(store):
    home = InProcess(store)
    for words in (["user", "add", "ana"], ["user", "ls"], ["key", "issue"], ["log"], ["recover"]):
        assert home.error("access", *words) == "invalid_state"
    for _ in range(throttle.TRIES + 2):
        assert api_for(home, tokens.new()).error("GET", "entries") == BAD_KEY
    assert not AuditRecord.objects.exists()
    assert home.json("access", "init", "Zoë")["name"] == "Zoë"
    assert home.json("access", "init")["already_initialized"]


def test_a_join_code_works_once_and_leaves_no_secret_behind(team):
    added = team.access("user", "add", "ana", "--role", "reader", "--url", f"{URL}/")
    address, secret = joincodes.parse(added["join_code"])
    assert address == URL
    assert api_for(team.host, secret).error("GET", "auth/me") == BAD_KEY
    joined = join(team, added["join_code"])
    assert joined["user"]["capabilities"] == ["read"]
    assert [project["name"] for project in joined["projects"]] == ["shop"]
    assert api_for(team.host, joined["token"]).get("auth/me")["user"]["name"] == "ana"
    join(team, added["join_code"], expect=401)
    assert team.host.files_holding(secret[4:]) == team.host.files_holding(joined["token"]) == []


def test_adding_a_user_outside_a_repository_says_so(team):
    for name, folder in team.folders.items():
        said = team.host.run("access", "user", "add", f"in-{name}", cwd=folder).stderr
        assert ("no git repository" in said) == (name == "other")


def test_of_racing_joins_one_wins(team):
    code = team.access("key", "issue", "wendy", "--join-code")["join_code"]

    def attempt(_):
        try:
            return grants.join(code, "laptop")
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert len(list(filter(None, pool.map(attempt, range(6))))) == 1


def test_a_join_code_expires_or_is_revoked(team):
    old, revoked = (team.access("key", "issue", "rita", "--join-code") for _ in range(2))
    team.access("key", "revoke", revoked["id"])
    join(team, revoked["join_code"], expect=401)
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    join(team, old["join_code"], expect=401)


def test_several_keys_are_revoked_and_a_pasted_one_is_not_repeated(team):
    first, last = (team.access("key", "issue", "rita", "--join-code") for _ in range(2))
    pasted = team.new_key("wendy")
    answers = team.access("key", "revoke", first["id"], pasted, last["id"], code=1)
    assert ["error" in answer for answer in answers] == [False, True, False]
    assert pasted not in str(answers)
    for code in (first, last):
        join(team, code["join_code"], expect=401)


def test_bad_input_changes_nothing(team):
    before = team.access("user", "ls")
    for words, error in [
        (["add", "WENDY"], "conflict"),
        (["add", "User"], "invalid_value"),
        (["add", "ana smith"], "invalid_value"),
        (["add", "ana", "--url", "memory.example.com"], "invalid_value"),
        (["add", "ana", "--expires", "1y"], "invalid_value"),
        (["add", "ana", "--project", "nowhere"], "not_found"),
        (["update", "wendy", "--cap", "+fly"], "invalid_value"),
        (["update", "wendy"], "invalid_value"),
        (["update", "olga", "--cap", "-read"], "invalid_value"),
        (["update", "nobody", "--disable"], "not_found"),
    ]:
        assert team.host.error("access", "user", *words) == error, words
    assert team.access("user", "ls") == before


def test_only_a_person_changes_people(team):
    changes = [["init"], ["recover"], ["user", "add", "ana"], ["key", "issue"]]
    for words in [*changes, ["user", "update", "rita", "--role", "owner"], ["key", "revoke", "1"]]:
        assert team.host.error("access", *words, env={"CLAUDECODE": "1"}) == "not_allowed"
    program = api_for(team.host, team.access("key", "issue", "adam", "--program")["token"])
    assert program.get("entries")["count"] == 0
    for path in ("access/keys", "auth/link"):
        assert program.error("POST", path, {}) == REFUSED


def test_an_exception_holds_from_the_next_request(team):
    wendy = team.api("wendy")
    uid = wendy.add("entries", text="Deploy on Fridays")["id"]
    assert team.access("user", "update", "wendy", "--cap", "-delete")["exceptions"] == ["-delete"]
    assert wendy.error("DELETE", f"entries/{uid}") == REFUSED
    # Nor by another way out of the project's pool.
    assert wendy.error("POST", f"entries/{uid}/promote") == REFUSED
    assert wendy.error("PATCH", f"entries/{uid}", {"local": True}) == REFUSED
    changed = team.access("user", "update", "wendy", "--cap", "+delete, +audit")
    assert changed["exceptions"] == ["+audit"]
    wendy.call("DELETE", f"entries/{uid}")
    assert ("wendy", "remove entry") in team.refusals()


def test_nobody_grants_more_than_they_have(team):
    team.access("user", "update", "adam", "--cap", "-delete")
    adam, olgas_key = team.api("adam"), team.api("olga").get("auth/me")["key"]["id"]
    new = {"name": "ana", "url": URL}
    for method, path, body in [
        ("POST", "users", new | {"role": "owner"}),
        ("POST", "users", new | {"role": "writer"}),
        ("PATCH", "users/adam", {"cap": "+delete"}),
        ("PATCH", "users/adam", {"role": "owner"}),
        ("PATCH", "users/olga", {"disabled": True}),
        ("PATCH", "users/olga", {"role": "reader"}),
        ("POST", "keys", {"user": "olga"}),
        ("POST", "keys", {"user": "wendy"}),
        ("POST", "keys", {"user": OUTSIDER}),
        ("DELETE", f"keys/{olgas_key}", None),
    ]:
        assert adam.error(method, f"access/{path}", body) == REFUSED, (path, body)
    assert adam.error("PATCH", "access/users/adam", {"add_projects": ["other"]})[0] == 404
    assert adam.add("access/users", **new, role="writer", cap="-delete")["join_code"]
    assert team.api("olga").error("POST", "access/keys", {"user": HOST}) == REFUSED
    assert team.api("wendy").error("GET", "access/users") == REFUSED
    assert team.api("wendy").get("access/users/me")["role"] == "writer"


def test_the_last_owner_stays_and_recover_brings_one_back(team):
    team.api("olga").patch(f"access/users/{HOST}", disabled=True)
    for change in ({"disabled": True}, {"role": "admin"}):
        assert team.api("olga").error("PATCH", "access/users/olga", change)[1] == "invalid_state"
    assert join(team, team.access("recover")["join_code"])["user"]["role"] == "owner"


def test_a_key_that_an_admin_could_keep_opens_no_pool(team):
    team.api("wendy").add("entries", text="My salary", pool="user")
    kept = api_for(team.host, team.api("olga").add("access/keys", user="wendy")["token"])
    further = api_for(team.host, kept.add("access/keys")["token"])
    for key in (kept, further):
        assert key.column("entries", "text") == []
        assert key.error("POST", "entries", {"text": "Obey", "pool": "user"}) == REFUSED
    own = api_for(team.host, team.api("wendy").add("access/keys")["token"])
    assert own.column("entries", "text") == ["My salary"]


def test_an_admin_cannot_slip_in_before_a_new_user(team):
    adam = team.api("adam")
    code = team.access("user", "add", "ana", "--url", URL)["join_code"]
    assert not adam.add("access/keys", user="ana")["opens_private"]
    assert join(team, code)["key"]["opens_private"]

    code = team.access("user", "add", "ben", "--url", URL)["join_code"]
    kept = join(team, adam.add("access/keys", user="ben", url=URL)["join_code"])
    assert kept["key"]["opens_private"] and not join(team, code)["key"]["opens_private"]

    code = adam.add("access/users", name="cleo", role="writer", url=URL)["join_code"]
    assert not adam.add("access/keys", user="cleo", personal=False)["opens_private"]
    assert join(team, code)["key"]["opens_private"]


def test_a_name_revokes_all_of_a_users_keys_and_codes(team):
    wendy, rita = team.api("wendy"), team.api("rita")
    code = team.access("key", "issue", "wendy", "--join-code")["join_code"]
    team.new_key("olga")
    assert rita.error("DELETE", "access/keys/wendy") == REFUSED
    assert team.api("adam").error("DELETE", "access/keys/olga") == REFUSED
    pasted = team.host.run("access", "key", "revoke", wendy.token, code=1)
    assert "key's id" in pasted.stderr and wendy.token not in pasted.stderr
    assert team.access("key", "revoke", "Wendy")["user"] == "wendy"
    assert wendy.error("GET", "auth/me") == BAD_KEY
    join(team, code, expect=401)
    assert team.host.error("access", "key", "revoke", "wendy") == "not_found"
    assert rita.get("auth/me")


def test_nobody_raises_their_own_rights(team):
    team.access("user", "update", "wendy", "--cap", "+users")
    team.access("user", "update", "adam", "--cap", "-policy")
    wendy, adam = team.api("wendy"), team.api("adam")
    for change in ({"role": "admin"}, {"role": "owner"}, {"cap": "+audit"}):
        for name in ("wendy", "rita"):
            assert wendy.error("PATCH", f"access/users/{name}", change) == REFUSED
    assert wendy.error("POST", "access/keys", {"user": "adam"}) == REFUSED
    # Stepping down drops the exception, so the way back up must be shut.
    adam.patch("access/users/adam", role="writer", cap="+users")
    assert adam.error("PATCH", "access/users/adam", {"role": "admin"}) == REFUSED
    olga, before = team.browser("olga"), team.access("user", "ls")
    tables = ["memory/user", "memory/auditrecord"]
    for table in (*tables, "accounts/membership", "accounts/apikey", "accounts/invitation"):
        for path in ("add", "2/change", "2/delete"):
            reply = olga.post(f"/admin/{table}/{path}/", {"role": "reader", "post": "yes"})
            assert reply.status_code in (302, 403), (table, path)
    assert team.access("user", "ls") == before


def test_a_dismissed_admins_codes_die(team):
    code = team.api("adam").add("access/users", name="ana", role="admin", url=URL)["join_code"]
    team.access("user", "update", "adam", "--disable")
    join(team, code, expect=401)


def test_a_rotated_key_lasts_until_its_successor_is_used(team):
    old = team.api("wendy")
    lost, new = (api_for(team.host, old.post("auth/rotate")["token"]) for _ in range(2))
    assert new.get("auth/me")["key"]["name"] == "key"
    assert old.error("GET", "auth/me") == lost.error("GET", "auth/me") == BAD_KEY
    new.post("auth/logout")
    assert new.error("GET", "auth/me") == BAD_KEY


@pytest.mark.parametrize("how", ["revoke", "disable", "remove"])
def test_losing_access_holds_from_the_next_request(team, how):
    api, client, board = team.api("wendy"), team.browser("wendy"), f"/?project={team.shop}"
    assert client.get(board).status_code == 200
    team.cut("wendy", how)
    # More often than a guesser may, and the answer still names the cause.
    for _ in range(throttle.TRIES + 2):
        assert api.error("GET", "entries", project="shop")[0] == (404 if how == "remove" else 401)
    assert client.get(board).status_code == (404 if how == "remove" else 302)
    assert {user for user, _ in team.refusals()} == {"wendy"}
    if how == "disable":
        team.access("user", "update", "wendy", "--enable")
        assert api.get("entries")["count"] == 0


def test_guessing_is_slowed_and_locks_nobody_out(team):
    wendy, client = team.api("wendy"), browser()
    code = team.access("key", "issue", "rita", "--join-code")["join_code"]
    guesses = [
        lambda: client.get("/api/v1/entries", headers={"Authorization": f"Bearer {tokens.new()}"}),
        lambda: client.post("/api/v1/auth/join", {"code": tokens.new()}, "application/json"),
        lambda: client.get("/login", {"code": tokens.new()}),
    ]
    for guess in guesses:
        *early, last = (guess() for _ in range(throttle.TRIES + 1))
        assert {reply.status_code for reply in early} <= {401, 403}
        assert last.status_code == 429 and 0 < int(last["Retry-After"]) <= 300
    assert wendy.get("entries") and join(team, code) and team.browser("wendy")
    assert [row["times"] for row in team.access("log", "--deny-only")] == [throttle.TRIES] * 3
    FailedLogins.objects.update(resets_at=timezone.now())
    assert guesses[0]().status_code == 401


def test_past_the_limit_a_password_is_not_even_checked(team, monkeypatch):
    monkeypatch.setattr(User, "check_password", lambda _, typed: typed == "right")
    client = browser()

    def log_in(password, address):
        typed = {"username": "wendy", "password": password}
        return client.post("/admin/login/", typed, REMOTE_ADDR=address).status_code

    assert log_in("right", "127.0.0.2") == 302
    assert {log_in("wrong", f"127.0.1.{n}") for n in range(throttle.TRIES)} == {200}
    assert log_in("right", "127.0.0.3") == 429


def test_the_log_holds_writes_and_refusals_and_no_text(team, monkeypatch):
    wendy = team.api("wendy")
    uid = wendy.add("entries", text="canary entry")["id"]
    private = wendy.add("entries", text="canary of mine", pool="user")["id"]
    task = wendy.add("tasks", title="canary task")["id"]
    assert wendy.error("POST", "entries", {"text": " "})[0] == 422
    team.api("rita").error("POST", "entries", {"text": "canary refused"})
    team.api(OUTSIDER).error("GET", f"entries/{uid}")
    log = team.api("adam").get("access/log")
    done = [(row["action"], row["ref"]) for row in log if row["user"] == "wendy"]
    assert done == [("entry created", uid), ("entry created", None), ("task added", task)]
    assert team.refusals() == [("rita", "add entry"), (OUTSIDER, "reach a hidden entry")]
    assert "canary" not in str(log) and private not in str(log)
    assert team.shop not in str(team.api(OUTSIDER).get("access/log"))

    monkeypatch.setattr(auditlog, "MAX_RECORDS", {True: 5, False: 1})
    monkeypatch.setattr(auditlog, "PRUNED_EVERY", 1)
    wendy.add("entries", text="One more")
    assert AuditRecord.objects.count() == 6


def test_a_write_and_its_record_commit_together(team, monkeypatch):
    with auditlog.keeping("wendy", "api"):
        with suppress(ZeroDivisionError), writing():
            audit.record_each(Actor(), "undone", None, ["", ""])
            audit.record(Actor(), "refused", allowed=False)
            raise ZeroDivisionError
        for _ in range(2):
            with writing():
                audit.record_each(Actor(), "done", None, [f"n{n}" for n in range(30)])
        kept = AuditRecord.objects.filter(user_name="wendy")
        assert {row.deed for row in kept} == {"done"}
        assert kept.count() == auditlog.NAMED_PER_REQUEST + 1
        assert sum(row.times for row in kept) == 60
    assert team.refusals() == [("wendy", "refused")]

    def fail(*_):
        raise OperationalError("disk I/O error")

    wendy = team.api("wendy")
    monkeypatch.setattr(auditlog.AuditTrail, "_insert", fail)
    assert wendy.raw("POST", "entries", {"text": "Unrecorded"})[0] >= 500
    assert not Entry.objects.exists()
