import json
import stat

import pytest

from memory.search import indexes
from tests.world import CODER


def finding(world, name, code=0):
    return next(found for found in world.json("doctor", code=code) if found["name"] == name)


@pytest.mark.unforked
def test_init_sets_up_a_private_home_once(fresh):
    for name in ("pyproject.toml", "Makefile"):
        (fresh.repo / name).touch()
    first = fresh.json("init", "--agent", "claude-code", "--local", "-y")
    assert (first["already_initialized"], first["onboarded"]) == (False, 2)
    again = fresh.json("init")
    assert (again["already_initialized"], again["onboarded"]) == (True, 0)
    status = fresh.json("status")
    assert (status["project_entries"], status["agents_connected"]) == (2, ["claude-code"])
    fresh.start()
    fresh.run("config", "set", "default_pool", "user")
    for path in (fresh.data, *fresh.data.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    assert {found["status"] for found in fresh.json("doctor")} == {"ok"}


def test_init_checks_its_arguments_before_it_writes(fresh):
    assert fresh.error("init", "--agent", "vim") == "unknown_agent"
    assert fresh.error("init", "missing") == "not_a_project"
    assert not fresh.data.exists()


def test_onboarding_respects_a_removal_and_retires_what_has_gone(world):
    (world.repo / "go.mod").touch()
    (world.repo / "Dockerfile").touch()
    module, _ = world.json("project", "onboard")["seeded"]
    assert module["tags"] == ["onboarding"]
    world.run("context", "remove", module["id"])
    (world.repo / "Dockerfile").unlink()
    assert world.json("project", "onboard", "--refresh")["seeded"] == []
    assert world.texts("list") == []


def test_a_corrupt_store_is_kept_and_reported(cold):
    cold.database.write_bytes(b"not a database" * 500)
    assert cold.error("remember", "x") == "store_corrupt"
    found = finding(cold, "database", code=1)
    assert (found["status"], bool(found["fix"])) == ("fail", True)
    assert cold.start().count("aisquare warning") == 1
    assert cold.database.read_bytes() == b"not a database" * 500


def test_doctor_makes_a_real_write(cold):
    cold.remember("still readable")
    cold.stop_residents()
    # SQLite opens a file with a later write version read-only, even for root.
    with cold.database.open("r+b") as file:
        file.seek(18)
        file.write(b"\x03")
    assert finding(cold, "database", code=1)["status"] == "fail"
    told = cold.start()
    assert told.count("aisquare warning") == 1
    assert "still readable" in told
    assert cold.prompt(CODER) == ""


def test_doctor_notices_hooks_whose_program_has_gone(world):
    settings = world.home / ".claude/settings.json"
    world.run("init", "--agent", "claude-code")
    data = json.loads(settings.read_text())
    data["hooks"]["Stop"][0]["hooks"][0]["command"] = "/gone/aisquare hook stop"
    settings.write_text(json.dumps(data))
    assert "agents connect" in finding(world, "claude-code", code=1)["fix"]
    world.run("init", "--reinit")
    assert finding(world, "claude-code")["status"] == "ok"


def test_a_drifted_index_is_noticed_and_rebuilt(store):
    store.remember("needle")
    indexes.of_entries().clear()
    assert "reindex" in finding(store, "database", code=1)["fix"]
    store.run("manage", "reindex")
    assert store.texts("search", "needle") == ["needle"]


def test_a_home_that_cannot_be_reached_fails_doctor_and_warns_the_session(fresh):
    (fresh.home / "a-file").touch()
    fresh.env["AISQUARE_HOME"] = str(fresh.home / "a-file" / "data")
    assert finding(fresh, "home", code=1)["status"] == "fail"
    too_long = {"AISQUARE_HOME": str(fresh.home / ("x" * 300))}
    assert "aisquare warning" in fresh.start(env=too_long)
