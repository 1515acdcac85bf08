import json
import os
import shutil
from dataclasses import replace

import pytest

from aisquare_site.agents.adapters.config import commandlines, permissions
from aisquare_site.ops.install import processes, upgrade
from aisquare_site.ops.install.steps import StepReport
from aisquare_site.server import control, registry
from memory.core.system import origin
from memory.exchange.bundles import BundleFile
from memory.skills import shipped
from tests.aisquare_site.ops.install.looking import connect_everywhere, details, files_in
from tests.promises import formats
from tests.serving import request


def test_connections_follow_the_installation_and_a_second_run_changes_nothing(here, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(commandlines, "installed", lambda: ["/gone/bin/aisquare"])
        earlier.setattr(permissions, "MCP_TOOLS", permissions.MCP_TOOLS[:-1])
        connect_everywhere(here)
    (here.home / ".cursor/hooks.json").unlink()
    (here.home / ".cursor/mcp.json").unlink()
    before = files_in(here)
    planned = details(here.json("upgrade", "--dry-run"), "planned")
    assert files_in(here) == before and not (here.data / "backups").exists()

    assert len(details(here.json("upgrade"), "done")) == len(planned)
    after = files_in(here)
    assert after.keys() == before.keys()
    assert [path for path, content in after.items() if b"/gone/" in content] == []
    for name in (".codex/config.toml", ".gemini/policies/aisquare.toml"):
        assert b"skill" in after[here.home / name] != before[here.home / name]
    for _ in range(3):
        assert [step["subject"] for step in here.json("upgrade")["steps"]] == ["backup"]
    assert files_in(here) == after and len(list(here.data.glob("backups/*.zip"))) == 3


def test_new_permissions_come_but_deleted_ones_do_not_return(here, monkeypatch):
    (here.home / ".claude").mkdir()
    here.run("agents", "connect", "claude-code", "--allow")
    file = here.home / ".claude/settings.json"
    settings = json.loads(file.read_text())
    deleted = settings["permissions"]["allow"].pop(0)
    file.write_text(json.dumps(settings))
    monkeypatch.setattr(permissions, "RULES", [*permissions.RULES, "Bash(aisquare new:*)"])
    here.run("upgrade")
    allowed = json.loads(file.read_text())["permissions"]["allow"]
    assert "Bash(aisquare new:*)" in allowed and deleted not in allowed


def test_guides_are_renewed_unless_edited(here, monkeypatch):
    other = here.new_repo("api")
    here.run("skill", "init", "--full", "--no-symlink", cwd=other)
    here.run("skill", "init", "wiki")
    edited = other / ".claude/skills/aisquare/SKILL.md"
    edited.write_text("Mine\n")
    newer = {
        name: replace(
            guide, description="Newer", files=[*guide.files, BundleFile("new.md", b"New\n")]
        )
        for name, guide in shipped.guides().items()
    }
    monkeypatch.setattr(shipped, "guides", lambda: newer)
    [left] = details(here.json("upgrade"), "left")
    assert str(edited.parent) in left and edited.read_text() == "Mine\n"
    assert (other / ".agents/skills/aisquare/new.md").exists()
    [stub] = (here.repo / ".claude/skills/aisquare-wiki").glob("*.md")
    assert "Newer" in stub.read_text()


def test_a_released_store_is_backed_up_and_migrated(fresh):
    shutil.copytree(formats.FOLDER / "3", fresh.data)
    before = fresh.database.read_bytes()
    assert "migrate" in details(fresh.json("upgrade", "--dry-run"), "planned")[1]
    assert fresh.database.read_bytes() == before
    assert [step["subject"] for step in fresh.json("upgrade")["steps"]] == ["backup", "store"]


@pytest.mark.slow
def test_only_stale_processes_are_restarted(world):
    world.start_resident()
    url = world.json("open", "--port", 0)["url"]
    try:
        old = processes.processes()
        for process in old:
            os.utime(process.file, (2**32, 2**32))
        world.run("upgrade")
        assert processes.processes() == old
        for process in old:
            os.utime(process.file, (0, 0))
        world.run("upgrade")
        [new] = processes.processes()
        assert new.server.url == url and new not in old
        assert request("GET", f"{url}/api/v1/tasks").status == 401
    finally:
        world.run("serve", "--stop")


def test_a_server_that_exits_at_the_migration_is_started_again(here, monkeypatch):
    server = registry.RunningServer("127.0.0.1", 1, "prj", "key")
    running, started = [processes.RunningProcess(processes.SERVER, server.file, 1, server)], []
    monkeypatch.setattr(processes, "processes", lambda: list(running))
    monkeypatch.setattr(control, "background_words", lambda _: ["--profile=work"] * len(running))
    monkeypatch.setattr(control, "restart", lambda *args: started.append(args))
    monkeypatch.setattr(upgrade, "_store", lambda _: bool(running.pop()))
    upgrade.upgrade(StepReport(dry_run=False))
    assert started == [(server, ["--profile=work"])]


GIT = {"vcs_info": {"vcs": "git", "requested_revision": "main"}}


@pytest.mark.parametrize("installer", [origin.PIPX, origin.UV_TOOL, origin.UV, origin.PIP])
@pytest.mark.parametrize(
    ("record", "ending"),
    [
        ({"url": "file:///my%20src", "dir_info": {}}, " '/my src'"),
        ({"url": "file:///src", "dir_info": {"editable": True}}, " --editable /src"),
        ({"url": "https://me:secret@host/a.git", **GIT}, " git+https://host/a.git@main"),
        ({"url": "ssh://git@host/a.git", **GIT}, " git+ssh://git@host/a.git@main"),
        ({"url": "file:///a-1-py3-none-any.whl", "archive_info": {}}, " /a-1-py3-none-any.whl"),
        ({}, " PATH/TO/CLONE"),
    ],
)
def test_the_package_is_updated_from_its_source_and_never_by_name(installer, record, ending):
    [line] = origin.described(record, installer).update
    assert line.endswith(ending) and installer in line and origin.DISTRIBUTION not in line


@pytest.mark.parametrize("installer", [origin.PIPX, origin.UV_TOOL, origin.UV, origin.PIP])
@pytest.mark.parametrize(
    ("record", "ending"),
    [
        ({"url": "file:///usr", "dir_info": {}}, " '/usr[brain,postgres]'"),
        ({"url": "file:///usr", "dir_info": {"editable": True}}, "able '/usr[brain,postgres]'"),
        (
            {"url": "https://me:secret@host/a.git", **GIT},
            " 'aisquare-django[brain,postgres] @ git+https://host/a.git@main'",
        ),
    ],
)
def test_an_update_and_an_addition_name_the_source_with_its_extras(installer, record, ending):
    package = origin.described(record, installer, {"postgres", "brain"})
    for line in (package.update[-1], origin.addition({"postgres", "brain"}, package)):
        assert line.endswith(ending) and installer in line


@pytest.mark.parametrize("installer", [origin.PIPX, origin.UV_TOOL, origin.UV, origin.PIP])
@pytest.mark.parametrize(
    "record",
    [{}, {"url": "file:///gone.whl", "archive_info": {}}, {"url": "file:///gone", **GIT}],
)
def test_an_addition_names_the_libraries_if_the_source_is_gone(installer, record, monkeypatch):
    declared = ["django>=5", 'numpy<3,>=1.26; extra == "brain"', 'ruff; extra == "dev"']
    monkeypatch.setattr(origin.metadata, "requires", lambda _: declared)
    line = origin.addition({"brain"}, origin.described(record, installer))
    assert line.endswith(" 'numpy <3,>=1.26'") and "gone" not in line and "django>" not in line
