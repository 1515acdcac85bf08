import asyncio
import pickle
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from aisquare_site.client import AisquareError, Client

HOST = """
import os, sys, django
django.setup()
import bus, memory
from django.conf import settings
before = dict(os.environ), os.getcwd(), list(sys.path), set(sys.modules)
from aisquare_site.client import Client
print(Client().remember("From the host").text, memory.OWNER, bus.OWNER, settings.INSTALLED_APPS)
assert before[:3] == (dict(os.environ), os.getcwd(), sys.path)
new = {name.partition(".")[0] for name in set(sys.modules) - before[3]}
assert new - sys.stdlib_module_names == {"aisquare_site"}, new
"""


def test_memory_from_a_script(world):
    client = Client(world.repo, agent="script")
    fact = client.remember("-", title="--json", tags="money")
    assert (fact.text, fact.title, fact.tags, fact.author) == ("-", "--json", ("money",), "script")
    done = client.remember("Moved 日本語 JWT", action="moved", files=[world.repo / "src/auth.ts"])
    assert done.files == ("src/auth.ts",) and done.created_at <= datetime.now(UTC)
    assert client.recent(since=timedelta(hours=1)) == [done, fact] == [client.get(done.id), fact]
    [found] = client.search("--jwt")
    assert (found.id, found.why) == (done.id, None) and found.score
    assert "Moved 日本語 JWT" in client.briefing()


def test_tasks_and_notes_from_threads_and_async_code(world):
    planner = Client(world.repo)
    task = planner.add_task("-h", detail="x" * 90_000)
    coders = [Client(world.repo, agent="sdk", session=f"sdk-{number}") for number in range(3)]

    async def race():
        return await asyncio.gather(*(asyncio.to_thread(c.next_task, claim=True) for c in coders))

    [(winner, claimed)] = [
        pair for pair in zip(coders, asyncio.run(race()), strict=True) if pair[1]
    ]
    assert (claimed.id, claimed.title, len(claimed.detail)) == (task.id, "-h", 90_000)
    note = winner.note("JWT it is", kind="decision", task=task.id)
    assert winner.update_task(task.id, "block", "No key").blocked_reason == "No key"
    assert planner.notes(1) == [note] and note.session_id == claimed.claimed_by
    assert [one.status for one in planner.tasks()] == ["blocked"]


def test_every_failure_is_one_type(world):
    client = Client(world.repo, agent="script")
    for code, call in (
        ("not_found", lambda: client.get("zzzz")),
        ("not_allowed", lambda: client.remember("x", pin=True)),
        ("invalid_value", lambda: client.remember("")),
        ("invalid_value", lambda: client.search("a\0b")),
        ("usage", lambda: client.recent(0)),
        ("unavailable", Client(world.home / "missing").tasks),
        ("unavailable", Client(program="false").tasks),
        ("timeout", Client(world.repo, timeout=0).tasks),
    ):
        with pytest.raises(AisquareError) as caught:
            call()
        assert pickle.loads(pickle.dumps(caught.value)).code == code


def test_inside_a_django_project_that_has_its_own_memory_and_bus(cold):
    for package in ("memory", "bus"):
        (cold.repo / package).mkdir()
        for module in ("__init__", "apps", "models"):
            (cold.repo / package / f"{module}.py").write_text("OWNER = 'host'")
    (cold.repo / "settings.py").write_text("INSTALLED_APPS = ['memory', 'bus']")
    env = {"DJANGO_SETTINGS_MODULE": "settings", "PYTHONPATH": str(cold.repo)}
    env |= {"DATABASE_URL": "sqlite:///host.db", "AISQUARE_RESIDENT": "0"}
    done = subprocess.run(
        [sys.executable, "-c", HOST], cwd=cold.repo, env=cold.env | env, capture_output=True
    )
    assert done.stdout == b"From the host host host ['memory', 'bus']\n", done.stderr
    assert cold.texts("list") == ["From the host"]


def test_an_entry_tells_that_it_is_stale(world):
    memory = Client(world.repo, env=world.env)
    (world.repo / "tax.py").write_text("TAX = 0.2\n")
    assert not memory.remember("Tax is a fifth", files=["tax.py"]).stale
    (world.repo / "tax.py").write_text("TAX = 0.25\n")
    [found] = memory.search("tax")
    assert (found.stale, found.stale_reason) == (True, "tax.py has changed")
