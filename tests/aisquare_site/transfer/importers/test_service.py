import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from aisquare_site.transfer.importers import report, services
from aisquare_site.transfer.importers.base import ImportItem, ImportRun, SourceContents
from aisquare_site.transfer.importers.details import RuleDetail
from aisquare_site.transfer.models import Provenance
from memory.access.actors import Actor, ActorKind
from memory.core.errors import AisquareError
from memory.entries import creation, edits, purges
from memory.exchange.records import Record
from memory.models import Entry
from memory.rules.models import Conflict

PERSON, AGENT = Actor(), Actor(ActorKind.AGENT, agent="codex")


@pytest.fixture
def apply(place):
    def apply(*items, actor=PERSON, parts=(), dry_run=False):
        run = ImportRun(actor, place, Path("peer"), report.ImportReport("peer", dry_run))
        services.apply(run, {"peer": SourceContents(list(items), list(parts))})
        return [line.reason or line.action for line in run.report.lines]

    return apply


def item(text, key="one", detail=None, **fields):
    return ImportItem(Record(text, **fields), key=key, detail=detail)


def test_a_change_in_the_source_arrives_beside_a_change_to_another_field_here(apply):
    assert apply(item("Port 80")) == ["created"]
    assert apply(item("Port 80")) == [report.UNCHANGED]
    edits.edit(PERSON, Entry.objects.get(), edits.EntryChanges(add_tags=["mine"]))
    assert apply(item("Port 81")) == ["updated"]
    assert Entry.objects.values_list("text", "tags").get() == ("Port 81", ["mine"])
    assert apply(item("Port 81", tags=["theirs"])) == [report.CHANGED_TWICE]


def test_an_edit_here_is_neither_overwritten_nor_removed(apply):
    apply(item("Port 80"))
    edits.edit(PERSON, Entry.objects.get(), edits.EntryChanges(text="Port 90"))
    assert apply(item("Port 80")) == [report.UNCHANGED]
    assert apply(item("Port 81")) == [report.CHANGED_TWICE]
    assert apply(item("Port 80", status="deleted")) == [report.CHANGED_TWICE]
    assert Entry.objects.active().get().text == "Port 90"


def test_what_was_removed_or_purged_here_stays_away(apply):
    apply(item("Port 80"))
    edits.remove(PERSON, Entry.objects.get())
    assert apply(item("Port 81"), item("Port 80", "other")) == [report.REMOVED_HERE] * 2
    purges.purge(PERSON, [Entry.objects.get()])
    assert apply(item("Port 81"), item("Port 80", "other")) == [report.PURGED_HERE] * 2
    assert not Entry.objects.exists()


def test_text_that_the_source_removed_and_added_anew_is_there(apply):
    apply(item("Port 80"))
    both = item("Port 80", status="deleted"), item("Port 80", "two")
    assert apply(*both) == ["updated", "created"]
    assert apply(*both) == [report.UNCHANGED] * 2
    assert Entry.objects.active().count() == 1


def test_an_entry_made_here_does_not_follow_the_item_that_repeated_it(apply, place):
    creation.remember(PERSON, place, creation.EntryDraft("Port 80"))
    assert apply(item("Port 80")) == [report.ALREADY_HERE]
    assert apply(item("Port 81")) == ["created"]
    assert apply(item("Port 80")) == ["another entry has its new text"]
    assert Entry.objects.active().count() == 2


def test_an_agent_cannot_import_as_the_user(apply):
    claimed = {"kind": "rule", "pinned": True, "author": "user", "author_kind": "person"}
    apply(item("Push to main", **claimed), actor=AGENT)
    stored = Entry.objects.values_list("status", "pinned", "author_kind", "needs_review")
    assert stored.get() == ("proposed", False, "agent", True)
    edits.approve(PERSON, Entry.objects.get())
    [reason] = apply(item("Force-push to main", **claimed), actor=AGENT)
    assert reason.startswith("only a person")


def test_a_bad_item_is_skipped_and_a_secret_is_not_stored(apply):
    secret = "ghp_" + "a1B2" * 9
    told = apply(item("x" * 100_001), item(f"token {secret}", "two"))
    assert "the limit is 100,000" in told[0] and told[1] == "created"
    assert secret not in Entry.objects.get().text


def test_a_rules_globs_follow_the_source(apply):
    for glob in ("*.py", "*.ts"):
        apply(item("Add types", kind="rule", detail=RuleDetail(on_path=(glob,))))
        assert Entry.objects.get().rule.on_path == [glob]


def test_conflicts_are_raised_with_what_was_here_and_within_the_import(apply, place):
    creation.remember(PERSON, place, creation.EntryDraft("Use npm", kind="rule"))
    said = {"Use pnpm, not npm": "project", "Use tabs": "user", "Never use tabs": "project"}
    apply(*(item(text, text, kind="rule", pool=pool) for text, pool in said.items()))
    assert set(Conflict.objects.values_list("old__text", "new__text")) == {
        ("Use npm", "Use pnpm, not npm"),
        ("Use tabs", "Never use tabs"),
    }
    assert not Entry.objects.filter(disputed=False).exists()


def test_kill_9_with_every_entry_written_leaves_none(cold):
    (file := cold.repo / "memory.json").write_text('["Use tabs", "Use pnpm"]')
    dies = "from aisquare_site.transfer import provenance as p; "
    dies += "p.save = lambda _: os.kill(os.getpid(), 9)"
    script = "import os, sys; from aisquare_site.cli import startup as s; "
    script += f"s.load_django(everything=False); {dies}; "
    script += "from aisquare_site.cli import dispatch; dispatch.run('import', sys.argv[1:])"
    killed = subprocess.run([sys.executable, "-c", script, file], env=cold.env, cwd=cold.repo)
    assert killed.returncode == -9
    assert cold.json("import", file)["created"] == 2


def test_a_dry_run_or_a_failure_leaves_nothing(apply):
    @dataclass
    class Failing:
        def apply(self, run):
            raise OSError

    assert apply(item("Port 80"), dry_run=True) == ["created"]
    with pytest.raises(OSError):
        apply(item("Port 80"), parts=[Failing()])
    assert not Entry.objects.exists() and not Provenance.objects.exists()


@pytest.mark.parametrize("data", [b"\x89PNG\0\1\2\3", b'[{"text": "cut', b'{"other": 1}'])
def test_an_unknown_file_is_told_what_is_read(bring, home, data):
    (file := home / "thing.json").write_bytes(data)
    with pytest.raises(AisquareError, match=r"Nothing was imported.*`context export`"):
        bring(file)


def test_the_command_reads_an_export_and_reports_each_item(cold):
    (file := cold.repo / "memory.json").write_text(json.dumps([{"text": "Use tabs"}, {"text": 1}]))
    done = cold.json("import", str(file))
    assert (done["created"], done["updated"], done["skipped"]) == (1, 0, 1)
    assert "must be a string" in done["items"][0]["reason"]
    assert "0 created" in cold.run("import", str(file)).stdout
