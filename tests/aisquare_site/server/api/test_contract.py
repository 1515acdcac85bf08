"""What holds for every route: the schemas, the error shape, and bad input."""

import json
import re

import pytest
from django.test import Client
from pydantic import TypeAdapter

from aisquare_site import api as aisquare_site_api
from aisquare_site.agents.recall import selectors
from aisquare_site.server.api import root
from bus import context
from bus import serializers as bus_serializers
from bus.models import Event, Session, Task
from memory import serializers
from memory.api import errors
from memory.core import limits
from memory.models import Entry, Project, Revision, User
from memory.search.keywords import KeywordHit

# Put together here, so that no scanner takes it for a real one.
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
MARKUP = "[/api/users] list[str] <b>bold</b> & 'so' \"on\""


def operations():
    paths = root.api.get_openapi_schema()["paths"]
    return [(m.upper(), path, spec) for path, item in paths.items() for m, spec in item.items()]


def write_everywhere(api, said):
    """Put `said` into every field that is stored, and give the replies."""
    words = {"text": said, "title": said, "tags": [said], "files": [said]}
    plan = {"title": said, "detail": said, "role": said}
    entry, task = api.add("entries", **words), api.add("tasks", **plan, key=said)
    return [
        entry,
        task,
        api.patch(f"entries/{entry['id']}", **words | {"text": f"{said} again"}),
        api.patch(f"tasks/{task['id']}", **plan | {"detail": f"{said} again"}),
        api.post(f"tasks/{task['id']}/block", {"reason": said}),
        api.add("notes", text=said, to=said),
        api.add("sessions", name="ci", role=said, focus=said),
    ]


def test_schemas_name_exactly_the_keys_that_are_sent(api):
    write_everywhere(api, "words")
    found = selectors.recall(context.for_command(), "words")
    for schema, data in {
        serializers.EntryOut: serializers.entry(Entry.objects.first()),
        serializers.FoundEntryOut: KeywordHit(Entry.objects.first(), 1).as_json(),
        serializers.RevisionOut: serializers.revision(Revision.objects.first()),
        serializers.ProjectOut: serializers.project(Project.objects.first()),
        bus_serializers.SessionOut: bus_serializers.session(Session.objects.first()),
        bus_serializers.TaskOut: bus_serializers.task(Task.objects.first()),
        bus_serializers.EventOut: bus_serializers.event(Event.objects.first()),
        bus_serializers.EventPayload: bus_serializers.event(Event.objects.first())["payload"],
        aisquare_site_api.RecalledEntryOut: found.results[0].as_json(),
        aisquare_site_api.RecallOut: found.as_json(),
    }.items():
        adapter = TypeAdapter(schema)
        assert set(adapter.json_schema()["properties"]) == set(data), schema
        assert adapter.dump_python(adapter.validate_python(data)) == data


def test_every_route_wants_a_key_and_takes_no_cookie(api):
    browser = Client(headers={"Host": "127.0.0.1"})
    browser.force_login(User.objects.get())
    for method, path, _ in operations():
        if path.endswith("/auth/join"):
            continue
        path = path.replace("{id}", "x")
        assert browser.generic(method, path).status_code == 401
        for header in ("", "Bearer", f"Bearer {api.token}x", "Bearer é", f"Basic {api.token}"):
            refusal = api.error(method, path, headers={"Authorization": header})
            assert refusal == (401, "unauthorized")
    assert browser.get("/api/v1/entries").headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize("page", ["docs", "openapi.json"])
def test_the_description_opens_to_a_key_or_a_login(api, page):
    browser = Client(headers={"Host": "127.0.0.1"})
    assert browser.get(f"/api/v1/{page}").status_code == 401
    browser.force_login(User.objects.get())
    assert browser.get(f"/api/v1/{page}").status_code == 200
    status, _, text = api.raw("GET", page)
    assert status == 200 and not re.search(r"https?://|[\"']//", text)


def test_the_description_gives_every_operation_its_errors(api):
    for _, path, spec in operations():
        assert not path.endswith("/")
        assert {401, 404, 422} <= set(spec["responses"])
    described = json.dumps(api.get("openapi.json")["components"]["responses"])
    assert all(code in described for code in errors.STATUSES)


def test_wrong_routes_and_methods_fail_in_the_one_shape(api):
    for path in ("entries/", "nothing", "", "/api", "/api/v2/entries", "tasks/x/finish"):
        assert api.error("GET", path) == api.error("POST", path) == (404, "not_found")
    for path in ("entries/zz", "tasks/zz", "sessions/zz", "projects/zz", "entries/zz/history"):
        assert api.error("GET", path) == (404, "not_found")
    for path in ("entries", "events", "tasks/x/claim", "docs"):
        assert api.error("PUT", path) == (405, "method_not_allowed")
    assert api.raw("PUT", "entries")[1]["Allow"] == "GET, POST"


@pytest.mark.parametrize(
    "body",
    [b'{"text": ', b"text=hi", b'{"text": "\xff"}', b"[" * 100_000, b'{"a": %s}' % (b"9" * 5000)],
    ids=["cut short", "a form", "not UTF-8", "deep", "a long number"],
)
def test_a_body_that_is_not_json_is_named(api, body):
    assert api.error("POST", "entries", body) == (400, "invalid_json")


@pytest.mark.parametrize(
    ("body", "ref"),
    [
        (None, "body"),
        (["title"], "body"),
        ("title", "body"),
        ({}, "title"),
        ({"title": "x", "status": "done"}, "body"),
        ({"title": 5}, "title"),
        ({"title": "x", "needs": [1]}, "needs.0"),
        ({"title": "x", "prority": 1}, "prority"),
        ({"title": "x", "priority": True}, "priority"),
        ({"title": "x", "priority": 10**30}, "priority"),
    ],
)
def test_a_wrong_field_is_named(api, body, ref):
    problem = api.post("tasks", body, expect=422)
    assert (problem["error"], problem["ref"]) == ("invalid_value", ref)


def test_sizes_past_the_limits_are_refused(api):
    uid = api.add("entries", text="x" * limits.TEXT_CHARS)["id"]
    invalid = (422, "invalid_value")
    assert api.error("POST", "entries", {"text": "x" * (limits.TEXT_CHARS + 1)}) == invalid
    assert api.error("POST", "entries", {"text": "x" * (5 << 20)}) == (413, "too_large")
    assert api.error("POST", f"entries/{uid}/restore", {"revision": 2**63}) == invalid
    assert api.error("GET", "entries", tag=["a"] * 2000) == (400, "bad_request")
    assert api.get("entries", offset=2**63, expect=422)["ref"] == "offset"
    assert api.get("events", wait="nan", expect=422)["ref"] == "wait"


@pytest.mark.parametrize(
    "odd", [str(2**63), "-1", "\0", "a\0b", "%" * 60_000, b"\xed\xa0\x80"], ids=len
)
@pytest.mark.thorough
def test_no_parameter_of_any_read_breaks_the_server(api, odd):
    write_everywhere(api, "words")
    for method, path, spec in operations():
        for parameter in spec["parameters"] if method == "GET" else ():
            if parameter["in"] == "query":
                query = {"q": "words"} if path.endswith("recall") else {}
                status, _, text = api.raw(method, path, **query | {parameter["name"]: odd})
                assert status in (200, 403, 404, 422), (path, parameter["name"], text)


def test_nul_lone_surrogates_and_escapes_are_dropped(api):
    for reply in write_everywhere(api, "wo\0r\ud800\x1b[31mds 🙂"):
        assert "words 🙂" in json.dumps(reply, ensure_ascii=False)
    assert api.error("POST", "entries", {"text": "\0\udfff"}) == (422, "invalid_value")
    assert api.error("POST", "entries", {"text": "x", "\ud800\0": 1}) == (422, "invalid_value")
    for path in ("entries", "tasks", "sessions", "projects"):
        assert api.error("GET", f"{path}/%00%ED%A0%80") == (404, "not_found")


def test_markup_is_kept_as_text_and_never_served_as_a_page(api):
    entry, task, *_ = write_everywhere(api, MARKUP)
    assert entry["text"] == task["title"] == MARKUP
    _, headers, _ = api.raw("GET", "entries/<b>", headers={"Accept": "text/html"})
    assert headers["Content-Type"] == "application/json"
    assert headers["X-Content-Type-Options"] == "nosniff"


def test_a_secret_in_any_field_is_in_no_file_and_no_reply(api):
    for reply in write_everywhere(api, f"use {SECRET}"):
        assert SECRET not in json.dumps(reply) and "[redacted:" in json.dumps(reply)
    assert api.named(SECRET).error("POST", "sessions") == (422, "invalid_value")
    assert SECRET not in api.raw("GET", f"tasks/{SECRET}")[2]
    assert api.world.files_holding(SECRET) == []


def test_a_fault_of_the_server_keeps_the_shape_and_its_details(api, monkeypatch):
    def fail(*_):
        raise RuntimeError("private detail")

    monkeypatch.setattr(selectors, "recall", fail)
    assert api.error("GET", "recall", q="x") == (500, "internal_error")
    assert "private detail" not in api.raw("GET", "recall", q="x")[2]
