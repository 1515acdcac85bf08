"""Every route, page and tool, with every role and with an outsider. None is listed by hand."""

import re

import anyio
import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.admin.utils import quote, unquote
from django.urls import URLResolver, get_resolver
from mcp import Client

from aisquare_site.server.api import root
from aisquare_site.server.mcp import server as mcp_server
from bus.web import forms
from memory.access import viewers
from memory.accounts import members, users
from memory.mcp import calls, registry
from memory.store import schema
from tests.memory.accounts import bodies
from tests.memory.accounts.cast import HOST, MEMBERS, OUTSIDER, api_for, browser, leaks

EVERYONE = [HOST, *MEMBERS, OUTSIDER]
# What every key may send, since it concerns only its own user.
ABOUT_ONESELF = re.compile(r"auth/|access/keys")
WORDS = {"q": "deploy", "task": "deploy", "symbol": "Deploy", "path": "README.md", "to": "Guide"}


def with_everyone(*every_day):
    names = [n if n in every_day else pytest.param(n, marks=pytest.mark.slow) for n in EVERYONE]
    return pytest.mark.parametrize("name", names)


def operations():
    description = root.api.get_openapi_schema()
    for path, item in description["paths"].items():
        for method, spec in item.items():
            content = spec.get("requestBody", {}).get("content", {})
            named = re.search(r"schemas/(\w+)", str(content))
            schema = description["components"]["schemas"][named[1]] if named else {}
            required = [one["name"] for one in spec["parameters"] if one.get("required")]
            query = {name: WORDS[name] for name in required if name in WORDS}
            body = schema.get("examples", [None])[0]
            yield method.upper(), path.removeprefix("/api/v1/"), query, body


def filled(path, things):
    kinds = {"entries": things.entry, "pages": things.page, "tasks": things.task}
    kinds |= {"sessions": things.session, "projects": things.project, "relay": things.project}
    return re.sub(r"\{\w+\}", kinds.get(path.partition("/")[0], "x"), path)


def django_routes(patterns=None, above=""):
    for pattern in patterns or get_resolver().url_patterns:
        if isinstance(pattern, URLResolver):
            yield from django_routes(pattern.url_patterns, above + str(pattern.pattern))
        else:
            yield above + str(pattern.pattern)


def pages(things):
    """All of Django's routes but those of the API and the admin's tables."""
    for route in django_routes():
        if route.startswith(("api/", "^api")) or re.match(
            r"admin/(\w+/\w+/|.*\(|r/|logout)", route
        ):
            continue
        parts = {"key": things.page_key, "status": "todo", "slug": "x", "name": "Hidden"}
        parts["ref"] = things.session if "session" in route else things.task
        actions = forms.ON_A_TASK if "task" in route else forms.ON_THE_BUS
        for action in actions if "<action>" in route else [""]:
            yield "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route).format(**parts, action=action)


def text_of(reply):
    """A stream has tests of its own."""
    return "" if reply.streaming else reply.content.decode() + reply.get("Location", "")


def untouchable(team, name, shared, unshared):
    return team.contents(unshared.project, *[shared.project] * (name in ("rita", OUTSIDER)))


@with_everyone("rita", OUTSIDER)
def test_rest(team, name):
    shared, unshared, private = team.plant()
    before, secrets, api = untouchable(team, name, shared, unshared), team.secrets_from(name), None
    seen = ""
    for method, template, query, body in sorted(operations(), key=lambda one: one[0] != "GET"):
        for things, project in [(shared, shared), (unshared, unshared), (private, None)]:
            path = filled(template, things)
            asked = query | ({"project": project.project} if project else {})
            api = api or api_for(team.host, team.new_key(name))
            sent = bodies.aimed_at(things).get(template, body)
            status, _, said = api.raw(method, path, sent, **asked)
            where, seen = (method, path, asked, said[:300]), seen + said
            assert status < 500, where
            # A body that is turned away unread would prove nothing.
            assert status != 422 or not re.search("Field required|Input should", said), where
            quoted = [*asked.values(), *path.split("/"), *re.findall(r"\w{20,}", str(sent))]
            assert not leaks(said, secrets, *quoted), where
            if name == "rita" and method != "GET" and not ABOUT_ONESELF.match(path):
                assert status in (403, 404) or path.startswith(("sync/", "relay/")), where
            api = None if path in ("auth/logout", "auth/rotate") else api
    assert ("canaryshop" in seen) == (name != OUTSIDER)
    assert name == HOST or untouchable(team, name, shared, unshared) == before


@with_everyone()
def test_board_and_wiki(team, name):
    shared, unshared, private = team.plant()
    before, secrets = untouchable(team, name, shared, unshared), team.secrets_from(name)
    client, seen = team.browser(name), ""
    typed = dict.fromkeys(("title", "text", "note", "reason"), "Typed") | {"revision": 1}
    for send in (client.get, client.post):
        for things, project in [(shared, shared), (unshared, unshared), (private, None)]:
            query = "?q=deploy&once" + (f"&project={project.project}" if project else "")
            for path in pages(things):
                reply = send(path + query, typed) if send == client.post else send(path + query)
                seen += (said := text_of(reply))
                assert reply.status_code < 500, path
                sent = [project.project] if project else []
                assert not leaks(said, secrets, *sent, *path.split("/")), (path, query)
    assert ("canaryshop" in seen) == (name != OUTSIDER)
    assert name == HOST or untouchable(team, name, shared, unshared) == before


@with_everyone()
def test_admin(team, name):
    shared, unshared, _ = team.plant()
    before, secrets = untouchable(team, name, shared, unshared), team.secrets_from(name)
    client, seen, acted = team.browser(name), "", []
    for model, table in admin.site._registry.items():
        base = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        listed = client.get(base, follow=True)
        if listed.status_code == 403:
            continue
        every = [quote(str(pk)) for pk in model.objects.values_list("pk", flat=True)]
        # All entries, as each kind is hidden for another reason.
        rows = every if model.__name__ == "Entry" else dict.fromkeys(every[:1] + every[-2:])
        paths = ["", "add/", *(f"{pk}/change/" for pk in rows)]
        paths += [*(f"{pk}/history/" for pk in every[-1:]), *["?q=deploy&_facets"] * bool(every)]
        for path in paths:
            reply = client.get(base + path) if path else listed
            if reply.get("Location") == "/admin/":
                # A hidden row leads to the slow start page, with a message that quotes its key.
                session = client.session
                session.pop("_messages", None)
                session.save()
            elif reply.status_code == 302:
                reply = client.get(reply["Location"], follow=True)
            seen += (said := text_of(reply))
            assert reply.status_code < 500, base + path
            assert not leaks(said, secrets, *unquote(path).split("/")), base + path
        acted += [(base, getattr(one, "__name__", one), every) for one in table.actions or ()]
    for path in ("", "memory/injection/preview/", "export/", f"export/?project={shared.project}"):
        assert not leaks(text_of(client.get(f"/admin/{path}")), secrets, shared.project), path
    for base, action, rows in acted:
        sent = {"action": action, "_selected_action": rows, "confirmed": 1, "reason": "Because"}
        reply = client.post(base, sent)
        assert reply.status_code < 500 and not leaks(text_of(reply), secrets), (base, action)
    assert not leaks(text_of(client.get("/admin/")), secrets)
    assert ("canaryshop" in seen) == (name != OUTSIDER)
    assert name == HOST or untouchable(team, name, shared, unshared) == before


@with_everyone("rita")
def test_mcp(team, name, monkeypatch):
    shared, unshared, private = team.plant()
    before, secrets = untouchable(team, name, shared, unshared), team.secrets_from(name)
    user, server, answers = users.named(name), mcp_server.build(), {}

    async def call_all(things):
        async with Client(server) as client:
            for tool in (await client.list_tools()).tools:
                ref = {"task": things.task, "wiki": things.page}.get(tool.name[:4], things.entry)
                known = WORDS | dict.fromkeys(("ref", "rules", "page"), ref)
                known |= {"action": "drop", "outcome": "success", "claim": True}
                wanted = [*tool.input_schema.get("required", ()), "claim", "text"]
                given = [one for one in wanted if one in tool.input_schema["properties"]]
                arguments = {one: known.get(one, "deploy") for one in given}
                result = await client.call_tool(tool.name, arguments)
                said = answers[tool.name, things.entry] = result.content[0].text
                assert "Error executing tool" not in said or ":" in said, tool.name
                assert not leaks(said, secrets, ref, things.project), (tool.name, said)
            if things is private:
                assert not leaks(str(await client.list_resources()), secrets)

    with calls.serving(calls.McpClient(user.pk, members.viewer_of(user))):
        for things in (unshared, shared, private):
            monkeypatch.setenv("AISQUARE_PROJECT", "" if things is private else things.project)
            anyio.run(call_all, things)
    assert any("canaryshop" in said for said in answers.values()) == (name != OUTSIDER)
    assert name == HOST or untouchable(team, name, shared, unshared) == before
    if name == "rita":
        writers = [
            name for name, t in registry.installed().items() if t.hints is not registry.READS
        ]
        assert writers and all("not_allowed" in answers[name, shared.entry] for name in writers)


def test_the_hosts_commands_show_no_members_pool(team):
    wendy = team.api("wendy")
    uid = wendy.add("entries", text="deploy canary", pool="user", tags=["canary"])["id"]
    wendy.add("entries", text="Always deploy canary", pool="user", kind="rule")
    wendy.add("pages", title="Canary", text="deploy [[Guide]]", pool="user")
    for line in (
        *("context list --kind all --status all", "context search deploy", "context summary"),
        *("context preview", "context export", "recall deploy", "advise deploy", "rule list"),
        *("wiki list", "wiki search deploy", "wiki graph", "access log"),
    ):
        assert "canary" not in team.host.run("--json", *line.split()).stdout.lower(), line
    assert team.host.error("context", "show", uid) == "not_found"


@pytest.mark.slow
def test_without_a_login_nothing_answers(team):
    shared, *_ = team.plant()
    secrets = team.secrets_from(OUTSIDER)
    tables = [f"/admin/{m._meta.app_label}/{m._meta.model_name}/" for m in admin.site._registry]
    stranger = browser()
    for path in [*pages(shared), *tables]:
        reply = stranger.get(path)
        assert not leaks(text_of(reply), secrets, *path.split("/")), path
        assert reply.status_code != 200 or path in ("/admin/login/", "/health", "/healthz"), path
    for method, path, _, body in operations():
        status = api_for(team.host, "").raw(
            method, filled(path, shared), body, {"Authorization": ""}
        )[0]
        assert status == 401 or path == "auth/join", path


def test_every_route_says_what_it_needs():
    routers = root.api._get_bound_routers()
    views = [view for router in routers for view in router.path_operations.values()]
    runs = [operation.view_func for view in views for operation in view.operations]
    assert len(runs) == len(list(operations()))
    assert [run.__name__ for run in runs if not hasattr(run, "needs")] == []


def test_every_table_is_narrowed_or_known_not_to_need_it():
    ours = [m for m in apps.get_models() if m._meta.app_label in schema.app_labels()]
    open_tables = {m.__name__ for m in ours if not isinstance(m.objects, viewers.GuardedManager)}
    about_logins = {"User", "ApiKey", "LoginLink", "Invitation", "FailedLogins"}
    # These are read only by a pool or a bus that was checked.
    of_sync = {"ServerLink", "Replica", "Synced", "Listing", "Edition", "Part"}
    assert open_tables == about_logins | of_sync
