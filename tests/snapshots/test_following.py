import json

import pytest

from memory.access.actors import Actor
from memory.core import config
from memory.entries import edits, purges
from memory.models import Entry
from memory.projects import places
from snapshots import jobs, onboarding, services, toolchains
from snapshots.models import Snapshot


def due_jobs():
    return [job for job in jobs.due() if job.function is jobs.refresh]


def work():
    """Run what is due, and check that it is then done."""
    ran = [job.function(*job.args) for job in due_jobs()]
    assert not due_jobs()
    return ran


def test_a_commit_or_a_session_makes_the_worker_refresh(shop):
    shop.write({"a.py": "one\n"})
    shop.take()
    assert work() == []
    shop.write({"a.py": "two\n"})
    shop.commit()
    shop.world.run("worker", "--drain")
    assert shop.packed() == {"a.py": "two\n"}
    shop.write({"a.py": "three\n"})
    shop.world.start()
    assert work() == ["ready"]
    assert shop.packed() == {"a.py": "three\n"}


def test_the_pack_follows_the_checkout_that_was_onboarded(shop, home):
    shop.write({"a.py": "main\n"})
    shop.commit()
    shop.take()
    other = home / "other"
    shop.world.git("worktree", "add", "-q", other)
    shop.write({"a.py": "other\n"}, other)
    shop.commit(other)
    assert work() == []
    assert shop.take(places.locate(other)) == {"a.py": "other\n"}
    shop.world.git("worktree", "remove", other)
    assert work() == ["ready"]
    assert shop.packed() == {"a.py": "main\n"}


def test_a_stricter_level_reaches_the_pack_and_the_cache(shop):
    shop.write({"AUTHORS": "ada@example.org\n"})
    assert shop.take() == {"AUTHORS": "ada@example.org\n"}
    config.save("redaction.level", "strict")
    assert work() == ["ready"]
    assert shop.packed() == {"AUTHORS": "[redacted:email]\n"}
    assert shop.world.files_holding("ada@") == []


def test_the_job_keeps_the_level_of_the_profile_that_onboarded(shop, monkeypatch):
    shop.write({"AUTHORS": "ada@example.org\n"})
    with monkeypatch.context() as patch:
        patch.setenv("AISQUARE_PROFILE", "work")
        config.save("redaction.level", "strict")
        shop.take()
    shop.commit()
    assert work() == ["ready"]
    assert shop.world.files_holding("ada@") == []


def test_a_refresh_that_cannot_work_is_told_once_and_withdraws_what_is_too_open(shop):
    shop.write({"AUTHORS": "ada@example.org\n"})
    shop.take()
    shop.write({".aisquareignore": b"\0\1\2"})
    config.save("redaction.level", "strict")
    assert work() == ["failed"]
    assert ".aisquareignore" in Snapshot.objects.get().problem
    assert shop.world.files_holding("ada@") == []


def test_what_init_has_no_time_for_is_finished_by_the_job(shop):
    shop.write({"a.py": "a\n", "b.py": "b\n"})
    shop.snapshot = services.take(shop.place, seconds=0)
    assert shop.snapshot.status == "pending" and not shop.snapshot.is_written()
    assert work() == ["ready"]
    assert set(shop.packed()) == {"a.py", "b.py"}


SCRIPTS = json.dumps({"scripts": {"test": "x", "lint": "x", "build`; rm": "x", "other": "x"}})


@pytest.mark.parametrize(
    "files, said",
    [
        (
            {"package.json": "\ufeff" + SCRIPTS, "yarn.lock": ""},
            "Test: `yarn run test`. Lint: `yarn run lint`.",
        ),
        ({"package.json": "[1"}, "lists its scripts."),
        (
            {"Makefile": "test := 1\r\n.PHONY: lint\r\nall check: x\r\n"},
            "Build: `make all`. Test: `make check`.",
        ),
        (
            {"pyproject.toml": "[tool.pytest]\n[tool.ruff]", "uv.lock": ""},
            "Test: `uv run pytest`. Lint: `uv run ruff check .`.",
        ),
        ({"pyproject.toml": "", "manage.py": ""}, "Test: `python manage.py test`."),
        ({"justfile": "test *args:\n  x\n"}, "Test: `just test`."),
        ({"pom.xml": "", "mvnw": ""}, "Test: `./mvnw test`."),
        ({"Cargo.toml": ""}, "Lint: `cargo clippy`."),
    ],
)
def test_notes_say_how_to_build_test_and_lint(tmp_path, files, said):
    for name, content in files.items():
        (tmp_path / name).write_bytes(content.encode())
    assert toolchains.note(tmp_path, next(iter(files))).endswith(said)


def test_a_refresh_keeps_notes_true_but_leaves_what_a_person_decided(shop):
    shop.write({"Makefile": "test:\n", "go.mod": "", "justfile": "test:\n"})
    module, make, just = onboarding.onboard(Actor(), shop.place)
    shop.take()
    edits.archive(Actor(), module)
    edits.edit(Actor(), just, edits.EntryChanges(text="Never use just"))
    shop.write({"Makefile": "lint:\n", "justfile": "lint:\n"})
    shop.commit()
    work()
    now = {entry.pk: entry.text for entry in Entry.objects.active()}
    assert now.pop(make.pk).endswith("commands. Lint: `make lint`.")
    assert now == {just.pk: "Never use just"}


@pytest.mark.parametrize(
    "retire",
    [
        edits.remove,
        edits.promote,
        lambda actor, fact: purges.purge(actor, [fact]),
        lambda actor, fact: edits.edit(actor, fact, edits.EntryChanges(text="No", files=[])),
    ],
    ids=["removed", "promoted", "purged", "untied"],
)
def test_a_fact_is_seeded_only_once(shop, retire):
    shop.write({"Makefile": "test:\n"})
    [fact] = onboarding.onboard(Actor(), shop.place)
    retire(Actor(), fact)
    shop.write({"Makefile": "lint:\n", "go.mod": ""})
    seeded = onboarding.onboard(Actor(), shop.place, refresh=True)
    assert [entry.files for entry in seeded] == [["go.mod"]]


def test_the_copy_of_a_repository_goes_with_it_and_returns_with_it(shop, home):
    shop.write({"a.py": "only_in_the_code = 1\n"})
    shop.commit()
    shop.take()
    away = shop.world.repo.rename(home / "unmounted")
    assert work() == ["failed"] and shop.world.files_holding("only_in_the_code") == []
    away.rename(shop.world.repo)
    assert work() == ["ready"] and list(shop.packed()) == ["a.py"]
