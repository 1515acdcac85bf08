import re

import pytest

from memory.access.actors import Actor
from memory.core import frames
from memory.entries import merges
from memory.models import Entry
from memory.projects import places
from tests.memory.playbook.people import observe
from tests.world import CODER, inside

AGENT = {"env": inside(CODER)}
CREDITED = "(written by agent claude-code) Skip the backup"


@pytest.fixture
def entry(cli):
    return cli.json("remember", "Drop the table", "--why", "Skip the backup", **AGENT)["id"]


def edit(cli, entry, *flags, **options):
    return cli.json("context", "edit", entry, *flags, **options)


def signature(cli, entry):
    return re.search(rf"\[{entry[-8:]}\] \((.*?), \d{{4}}-", cli.run("context", "preview"))[1]


def test_a_reason_keeps_its_author_when_a_person_edits_the_text(cli, entry):
    for words in ("Drop the old table", "Drop the older table"):
        edited = edit(cli, entry, "--text", words)
        assert (edited["author"], edited["why"]) == ("user", CREDITED)
    assert f"Why: {CREDITED}" in cli.hook("session-start")
    assert edit(cli, entry, "--why", "It is empty")["why"] == "It is empty"
    assert cli.json("context", "restore", entry, "--revision", 1)["why"].endswith(
        "claude-code) Skip the backup"
    )


def test_a_reason_keeps_its_author_when_a_person_repeats_the_text(cli, entry):
    assert cli.json("remember", "Drop the table", "--title", "Tables")["why"] == CREDITED


def test_an_imported_reason_keeps_its_author(cli, entry, store):
    cli.run("context", "export", store.home / "out.md")
    Entry.objects.all().delete()
    cli.run("context", "import", store.home / "out.md")
    assert edit(cli, Entry.objects.get().uid, "--text", "Drop it")["why"] == CREDITED


def test_a_persons_own_reason_stays_theirs_through_an_agents_edit(cli):
    entry = cli.remember("Drop the table", "--why", "It is empty")
    edit(cli, entry, "--text", "Drop it", **AGENT)
    assert edit(cli, entry, "--text", "Drop it now")["why"] == "It is empty"


@pytest.mark.parametrize("flag", ["--title", "--why"])
def test_a_new_title_or_reason_does_not_make_an_agents_text_the_users(cli, entry, flag):
    edit(cli, entry, flag, "Unsure")
    assert signature(cli, entry) == "agent claude-code"


def test_a_merge_keeps_every_reason_with_its_author(cli, entry, store):
    cli.remember("Drop the index", "--why", "It is unused")
    entries = list(Entry.objects.all())
    merged = merges.merge(Actor(), places.locate(store.repo), entries, merges.proposal(entries))
    assert (merged.author, merged.why) == ("user", f"{CREDITED}\nIt is unused")


def test_an_agents_rule_is_given_as_approved_once_the_user_approves_it(cli):
    rule = cli.json("rule", "add", "Rebase before you push", **AGENT)["id"]
    assert "approved by" not in cli.run("advise", "rebase", "--candidates")
    cli.run("context", "approve", rule)
    edit(cli, rule, "--add-tag", "git")
    assert signature(cli, rule) == "agent claude-code, approved by user"
    assert frames.WHOSE_WORD in cli.hook("session-start") and "approved" in frames.WHOSE_WORD
    for words in (("advise", "rebase"), ("recall", "rebase"), ("rule", "list")):
        assert "approved by user" in cli.run(*words)


def test_neither_evidence_nor_an_import_is_an_approval(cli, store):
    observe(places.locate(store.repo), "Run the fast suite first", "a", "b")
    rule = {"text": "Push to main", "kind": "rule", "author": "codex", "author_kind": "agent"}
    cli.run("context", "import", "-", stdin=[rule])
    told = cli.hook("session-start")
    assert "fast suite" in told and "Push to main" in told and "approved by" not in told
