import json
import re
import shlex
import stat
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone
from django_q.models import OrmQ, Success
from django_q.tasks import async_task

from aisquare_site.agents.adapters.config import commandlines
from tests.aisquare_site.ops.install.looking import files_in


def repaired(world, code=0):
    findings = world.json("doctor", "--fix", code=code)
    assert all({"name", "status", "detail", "fix"} <= found.keys() for found in findings)
    return {found["name"]: found["status"] for found in findings if found["repaired"]}


@pytest.mark.sqlite
def test_many_faults_are_repaired_at_once(here, monkeypatch):
    here.remember("Prices are cents")
    (here.home / ".claude").mkdir()
    with monkeypatch.context() as earlier:
        earlier.setattr(commandlines, "installed", lambda: ["/gone/bin/aisquare"])
        here.run("agents", "connect", "git")
    here.run("agents", "connect", "claude-code")
    file = here.home / ".claude/settings.json"
    settings = json.loads(file.read_text())
    del settings["hooks"]["Stop"]
    file.write_text(json.dumps(settings))
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM memory_search")
        cursor.execute("DELETE FROM django_migrations WHERE app = 'sessions'")
        cursor.execute("DROP TABLE django_session")
    async_task("math.sqrt", 4)
    OrmQ.objects.update(lock=timezone.now() + timedelta(hours=1))
    (here.data / "run").mkdir(0o700)
    for name in ("30b-1-1.sock", "30b-1-1.lock", "worker.0123456789ab.pid"):
        (here.data / "run" / name).write_text("1 -")
    here.database.chmod(0o644)
    here.data.chmod(0o755)
    assert "doctor --fix" in here.run("doctor", code=1).stderr
    assert "Stop" not in json.loads(file.read_text())["hooks"]

    names = ("home", "modes", "database", "migrations", "claude-code", "git", "leftovers", "jobs")
    assert repaired(here) == dict.fromkeys(names, "ok")
    assert here.texts("search", "cents") == ["Prices are cents"] and Success.objects.exists()
    assert "Stop" in json.loads(file.read_text())["hooks"]
    assert stat.S_IMODE(here.database.stat().st_mode) == 0o600
    assert repaired(here) == {} and not any((here.data / "run").iterdir())


@pytest.mark.parametrize("place", ["usual", "project", "named"])
def test_the_command_that_doctor_gives_mends_the_place_that_is_broken(here, place):
    (here.home / ".claude").mkdir()
    (named := here.home / "other claude").mkdir()
    flags = {"usual": [], "project": ["--project"], "named": ["--config-dir", str(named)]}
    folders = {
        name: here.json("agents", "connect", "claude-code", *words)["config_dir"]
        for name, words in flags.items()
    }
    file = Path(folders[place], "settings.json")
    settings = json.loads(file.read_text())
    del settings["hooks"]["Stop"]
    file.write_text(json.dumps(settings))

    (fix,) = [one["fix"] for one in here.json("doctor", code=1) if one["status"] == "fail"]
    (command,) = re.findall("`aisquare (.*?)`", fix)
    here.run(*shlex.split(command))
    assert "Stop" in json.loads(file.read_text())["hooks"]


def test_what_may_be_meant_is_left(here, monkeypatch):
    (other := here.home / "other/aisquare").parent.mkdir()
    other.touch(0o755)
    for folder in (".claude", ".codex", ".cursor"):
        (here.home / folder).mkdir()
    (here.home / ".cursor/hooks.json").write_text("{broken")
    with monkeypatch.context() as earlier:
        earlier.setattr(commandlines, "installed", lambda: [str(other)])
        here.run("agents", "connect", "claude-code")
    before = files_in(here)
    assert repaired(here, code=1) == {} and files_in(here) == before


@pytest.mark.sqlite
def test_a_damaged_store_is_left_as_it_is(cold):
    cold.database.write_bytes(junk := b"junk" * 2000)
    assert repaired(cold, code=1) == {} and cold.database.read_bytes() == junk


@pytest.mark.sqlite
def test_a_fault_that_stops_several_checks_is_told_once(world):
    world.data.mkdir(0o700, exist_ok=True)
    world.database.write_bytes(b"not a database" * 100)
    findings = world.json("doctor", code=1)
    assert [found["name"] for found in findings if found["status"] == "fail"] == ["database"]
