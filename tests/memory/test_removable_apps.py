"""The wiki and skills can each be removed by deleting a folder and a line of settings."""

import http.cookiejar
import json
import re
import shutil
import sys
import urllib.request
from pathlib import Path

import pytest
from django.apps import apps

from tests.serving import serving
from tests.world import CODER, World

CHECKOUT = Path(__file__).parents[2]
PACKAGES = ("aisquare_site", "memory", "bus", "snapshots")
SETTINGS = "aisquare_site/settings/commands.py"
# For each app: its command, an MCP tool, a REST path, and the kind of its entries.
APPS = {
    "wiki": ("wiki", "wiki_read", "/api/v1/pages", "page"),
    "skills": ("skill", "skill", "/api/v1/skills", "skill"),
}
FACT = "Prices are stored in cents"


@pytest.mark.parametrize("app", APPS)
def test_nothing_else_names_its_modules_tables_urls_or_templates(app):
    tables = "|".join(model._meta.db_table for model in apps.get_app_config(app).get_models())
    imports = rf"memory\.{app}\b|from memory import .*\b{app}\b"
    names = re.compile(rf"{imports}|['\"]{app}[:/.]\w|\b(?:{tables})\b")
    files = [
        file
        for package in PACKAGES
        for file in (CHECKOUT / package).rglob("*")
        if file.suffix in (".py", ".html", ".js") and "migrations" not in file.parts
        if not file.is_relative_to(CHECKOUT / "memory" / app)
    ]
    naming = [str(file.relative_to(CHECKOUT)) for file in files if names.search(file.read_text())]
    assert naming == [SETTINGS]


def installed_without(app, folder):
    """Copy the source without one app, and return the command that runs the copy."""
    for package in PACKAGES:
        shutil.copytree(CHECKOUT / package, folder / package)
    shutil.rmtree(folder / "memory" / app)
    settings, line = (folder / SETTINGS).read_text(), f'    "memory.{app}",\n'
    assert line in settings
    (folder / SETTINGS).write_text(settings.replace(line, ""))
    program = folder / "aisquare"
    # Without this, an editable installation would supply the deleted folder from the checkout.
    program.write_text(
        f"#!{sys.executable}\nimport sys\n"
        "sys.meta_path[:] = [one for one in sys.meta_path if 'editable' not in repr(one)]\n"
        "from aisquare_site.launcher import main\nsys.exit(main())\n"
    )
    program.chmod(0o755)
    return program


@pytest.mark.slow
@pytest.mark.parametrize("app", APPS)
def test_the_rest_works_without_it(app, home):
    world = World(home, installed_without(app, home / "source"))
    world.env["AISQUARE_RESIDENT"] = "0"
    command, tool, route, kind = APPS[app]
    ((kept_command, kept_tool, kept_route, _),) = (APPS[one] for one in APPS if one != app)

    world.run("init")
    uid = world.remember(FACT)
    assert FACT in world.run("recall", "prices").stdout
    assert FACT in world.start(CODER)
    task = world.add_task("Fix the flaky tests")
    fitting = world.json("task", "claim", task, "--as", CODER)["skills"]
    assert bool(fitting) == (app != "skills")
    assert FACT in world.run("context", "export").stdout
    world.run("export", "--targets", "store", "--out", home / "store")
    assert [FACT in file.read_text() for file in (home / "store").glob("*.md")] == [True]
    if app == "wiki":
        (home / "store/page.md").write_text(f"---\nkind: {kind}\ntitle: Checkout\n---\nText\n")
        assert "has no app for a page" in world.run("import", home / "store", code=None).stdout
        assert "aisquare-wiki" not in world.run("skills").stdout
    world.run("backup", "create", home / "backup.zip")
    world.run("context", "purge", uid, "--yes")
    world.run("backup", "restore", home / "backup.zip")
    assert FACT in world.texts("list")
    world.run("doctor")
    world.run("upgrade")
    words = re.findall(r"\w+", world.run("--help").stdout)
    assert kept_command in words and command not in words
    world.run(command, "list", code=2)

    with serving(world) as server:
        call = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
        media = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        tools = server.request("POST", "/mcp", call, server.bearer | media).text
        assert f'"name":"{kept_tool}"' in tools and f'"name":"{tool}"' not in tools
        paths = server.request("GET", "/api/v1/openapi.json", None, server.bearer).json()["paths"]
        assert kept_route in paths and route not in paths
        cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
        browser = urllib.request.build_opener(cookies, urllib.request.ProxyHandler({}))
        browser.open(server.login_link()).close()
        for path, expected in (("/", "Fix the flaky tests"), ("/admin/", "/admin/memory/entry/")):
            with browser.open(server.url + path) as reply:
                page = reply.read().decode()
            assert expected in page and f"/{app}/" not in page
