"""Folders and git histories, and what holds for every kind."""

import shutil

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from aisquare_site.transfer.connectors import documents, schedule
from aisquare_site.transfer.models import Connector
from memory.core import limits
from memory.models import Entry
from memory.rules.models import Conflict
from tests.world import CODER, inside, wait_until

GUIDE = "# Guide\n\n## Deploys\n\nDeploy the zeppelin on Tuesdays.\n\n## Tests\n\nRun pytest.\n"
KEY = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def docs(store):
    (folder := store.repo / "docs").mkdir()
    (folder / "guide.md").write_text(GUIDE)
    (folder / "other.md").write_text("Something else.")
    return folder


def sync(cli, *flags, **options):
    ran = cli("connectors", "sync", *flags, **options)[0]
    return {what: count for what, count in ran["last_run"].items() if count}


def texts():
    return sorted(Entry.objects.active().values_list("text", flat=True))


def entry(words):
    return Entry.objects.get(text__contains=words)


def test_a_folder_is_followed_through_edits_moves_and_deletions(cli, docs):
    assert cli("connectors", "add", "markdown", "docs")["entries"] == 3
    deploys = entry("zeppelin")
    assert (deploys.title, deploys.files) == ("Guide › Deploys", ["docs/guide.md"])
    assert sync(cli) == sync(cli, "--full") == {}
    (docs / "guide.md").write_text(GUIDE.replace("Tuesdays", "Fridays"))
    assert sync(cli) == {"updated": 1}
    (docs / "guide.md").rename(docs / "manual.md")
    assert sync(cli) == {"updated": 2}
    assert (entry("Fridays").pk, entry("Fridays").files) == (deploys.pk, ["docs/manual.md"])
    (docs / "manual.md").unlink()
    assert sync(cli) == {"retired": 2}
    (docs / "manual.md").write_text(GUIDE)
    assert sync(cli) == {"returned": 2, "updated": 1}
    assert cli("connectors", "remove", "markdown") == {"removed": "markdown", "retired": 3}
    assert texts() == cli("connectors", "list") == []
    assert cli("connectors", "add", "markdown", "docs", "--name", "again")["entries"] == 3


def test_a_missing_or_unreadable_source_retires_nothing(cli, docs):
    cli("connectors", "add", "markdown", "docs")
    before = texts()
    (docs / "guide.md").write_bytes(b"\0\1\2\3" * 9)
    assert sync(cli) == {}
    assert cli("connectors", "status")[0]["health"] == "warning"
    shutil.rmtree(docs)
    assert sync(cli, code=1) == {}
    docs.mkdir()
    assert sync(cli, code=1) == {}
    assert texts() == before
    [finding] = [one for one in cli("doctor") if one["name"] == "connector"]
    assert finding["status"] == "warn"
    assert "mount" in finding["fix"]


def test_what_a_person_did_to_an_entry_stands(cli, docs):
    (docs / "third.md").write_text("A third.")
    cli("connectors", "add", "markdown", "docs")
    cli("context", "remove", entry("pytest").uid)
    assert "guide.md" in str(cli("context", "purge", entry("zeppelin").uid, "--yes"))
    cli("remember", "Something else.")
    cli("context", "edit", entry("third").uid, "--pin")
    (docs / "guide.md").rename(docs / "moved.md")
    (docs / "other.md").write_text("Changed there.")
    (docs / "third.md").unlink()
    assert sync(cli) == {}
    (docs / "moved.md").write_text(GUIDE.replace(".\n", "!\n"))
    assert sync(cli) == {}
    cli("connectors", "remove", "markdown")
    cli("connectors", "add", "markdown", "docs")
    assert texts() == ["A third.", "Something else."]
    assert not cli.world.files_holding("zeppelin")


def test_outside_text_is_found_but_never_volunteered(cli, docs):
    (docs / "0001-npm.md").write_text(f"# Npm\nStatus: accepted\n\nAlways use npm. Key: {KEY}")
    (docs / "link.md").symlink_to(cli.world.repo / ".git/HEAD")
    cli("connectors", "add", "markdown", "docs")
    cli("rule", "add", "Never use npm")
    assert not cli.world.files_holding(KEY)
    assert not Conflict.objects.exists()
    assert cli("context", "search", "zeppelin")[0]["author_kind"] == "outside"
    assert "by outside docs folder" in cli.text("recall", "zeppelin")
    assert cli.listed() == ["Never use npm"]
    assert "zeppelin" not in cli.text("context", "review") + cli.text("context", "export")
    assert "outside" not in cli.hook("session-start")
    assert not cli.hook("user-prompt-submit", prompt="When do we deploy the zeppelin? Tuesdays?")
    assert cli.error("context", "edit", entry("pytest").uid, "--kind", "rule") == "invalid_state"
    assert Entry.objects.count() == 5


def test_decision_records_keep_their_status(cli, docs):
    (docs / "0001-a.md").write_text("# A\n## Status\nSuperseded by [2](0002-b.md)\n## Decision\nX")
    (docs / "0002-b.md").write_text("---\nstatus: Accepted\n---\n# B\nUse Y.")
    (docs / "0003-c.md").write_text("# C\n* **Status:** proposed\n\nUse Z.")
    cli("connectors", "add", "markdown", "docs")
    found = {e.title: (e.kind, e.status) for e in Entry.objects.filter(tags__icontains="adr")}
    assert found == {
        "A (superseded)": ("decision", "superseded"),
        "B (accepted)": ("decision", "active"),
        "C (proposed)": ("note", "active"),
    }
    assert entry("Superseded by").superseded_by == entry("Use Y")
    (docs / "0003-c.md").write_text("# C\n* **Status:** ~~proposed~~ rejected\n\nUse Z.")
    assert sync(cli) == {"updated": 1}
    assert entry("Use Z").status == "superseded"


@settings(max_examples=60)
@given(st.lists(st.sampled_from(["# h", "### h", "```", "===", "", "word", "- word", "    word"])))
def test_splitting_keeps_every_word_under_distinct_keys(lines):
    items = documents.items("\n".join(lines), "a.md", "a.md", "/docs/a.md")
    assert len({item.key for item in items}) == len(items)
    if "===" not in lines:
        assert sum(i.record.text.count("word") for i in items) == "".join(lines).count("word")


def test_a_history_is_followed_through_rewrites(cli, store, monkeypatch):
    def commit(subject, day):
        store.env["GIT_COMMITTER_DATE"] = f"2030-01-{day:02}T00:00:00Z"
        (store.repo / "cart.py").write_text(subject)
        store.git("add", ".")
        store.git("commit", "-m", subject, "-m", "Because floats round.")

    commit("Count in cents", 1)
    assert cli("connectors", "add", "git")["entries"] == 2
    cents = entry("floats")
    assert (cents.title, cents.author, cents.files) == ("Count in cents", "Test", ["cart.py"])
    store.git("commit", "--amend", "-m", "Count in cents", "-m", "Since floats drift.")
    assert sync(cli) == {"updated": 1}
    store.git("reset", "--hard", "HEAD~")
    assert sync(cli) == {"retired": 1}
    monkeypatch.setattr(limits, "COMMITS", 1)
    commit("Count in pence", 2)
    assert sync(cli) == {"created": 1}
    shutil.rmtree(store.repo / ".git/objects")
    assert sync(cli, "--all", "--full", code=1) == {}


def test_bad_requests_add_nothing(cli, docs):
    for words in (["wiki"], ["markdown"], ["markdown", "gone"], ["git", "--branch", "-x"]):
        cli.error("connectors", "add", *words)
    cli.error("connectors", "add", "git", "--every", "1s")
    cli.error("connectors", "add", "git", "--token-file", "x")
    assert cli.error("connectors", "add", "git", env=inside(CODER)) == "not_allowed"
    assert not Connector.objects.exists()
    cli("connectors", "add", "git")
    assert cli.error("connectors", "add", "git", "docs") == "invalid_state"
    assert cli.error("connectors", "remove", "git", env=inside(CODER)) == "not_allowed"


def test_a_sessions_start_has_the_worker_run_what_is_due(cli, docs, store):
    cli("connectors", "add", "markdown", "docs")
    assert not list(schedule.due())
    (docs / "new.md").write_text("Fresh news.")
    Connector.objects.update(next_run_at=timezone.now())
    store.start(env={"AISQUARE_WORKER": "1", "AISQUARE_RESIDENT": "0"})
    wait_until(lambda: "Fresh news." in texts() and not Connector.objects.get().in_run)
    assert not list(schedule.due())
    # An idle worker leaves with its store.
    store.database.unlink()


def test_two_like_sections_part_when_one_changes(cli, docs):
    (docs / "same.md").write_text("Something else.")
    assert cli("connectors", "add", "markdown", "docs")["entries"] == 3
    (docs / "other.md").write_text("Something new.")
    assert sync(cli) == {"created": 1, "updated": 1}
    assert {"Something else.", "Something new."} <= set(texts())


@pytest.mark.parametrize("rules", [".gitignore", ".aisquareignore", ".git/info/exclude"])
def test_what_the_checkout_ignores_is_left_out_unless_it_is_the_named_folder(cli, docs, rules):
    (docs.parent / rules).write_text("/docs/guide.md\nnotes/\n")
    (docs.parent / "notes").mkdir()
    (docs.parent / "notes/mine.md").write_text("My notes.")
    cli("connectors", "add", "markdown", "docs")
    cli("connectors", "add", "markdown", "notes", "--name", "notes")
    assert texts() == ["My notes.", "Something else."]
    assert [entry(words).local for words in texts()] == [True, False]


def test_a_folder_outside_the_checkout_is_not_shared(cli, home):
    (home / "diary").mkdir()
    (home / "diary/a.md").write_text("My diary.")
    cli("connectors", "add", "markdown", str(home / "diary"))
    assert entry("diary").local
