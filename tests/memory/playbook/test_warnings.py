"""A warning is a stored flag, which survives every way in which an entry travels."""

import json
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from memory.core import limits
from memory.entries import edits, merges
from memory.models import Entry, Revision, headings
from memory.models.headings import LABEL
from memory.rules import services as rules
from tests.memory.playbook.people import PERSON, fresh, observe, report

HARMFUL, GOOD = "Squash every branch", "Lint before pushing"
TYPED = f"{LABEL}: a joke"


@pytest.fixture
def warning(place):
    return report(observe(place, HARMFUL, "a", "b"), False, "c", "d", "e")


@pytest.fixture
def lookalike(place):
    return retitle(rules.add(PERSON, place, GOOD).entry, TYPED)


def retitle(entry, title):
    return fresh(edits.edit(PERSON, entry, edits.EntryChanges(title=title)))


def states():
    return {e.text: (e.title, e.is_warning) for e in Entry.objects.exclude(status="deleted")}


@given(
    st.sampled_from(["rule", "note"]),
    st.lists(st.sampled_from([LABEL, ": ", "\\", "x"]), max_size=4).map("".join),
    st.booleans(),
)
def test_packing_loses_nothing(kind, title, is_warning):
    is_warning &= kind == "rule"
    assert headings.unpack(kind, headings.pack(kind, title, is_warning)) == (title, is_warning)
    assert headings.pack(kind, *headings.unpack(kind, title)) == title or title == f"{LABEL}: "


def test_a_warning_is_shown_and_found_by_its_label(cli, warning):
    assert (warning.title, warning.words) == ("", f"{LABEL}: {HARMFUL}")
    assert cli.json("context", "show", warning.uid)["title"] == LABEL
    assert cli.json("context", "history", warning.uid)[-1]["title"] == LABEL
    assert HARMFUL in cli.run("context", "search", "avoid harm")


def test_a_typed_title_neither_makes_nor_ends_a_warning(cli, warning, lookalike):
    assert (lookalike.title, lookalike.is_warning) == (TYPED, False)
    assert cli.json("advise", "lint before pushing")["anti_patterns"] == []
    assert retitle(warning, "Git").heading == f"{LABEL}: Git"
    assert retitle(warning, f"{LABEL}: Git").heading == f"{LABEL}: Git"
    assert retitle(warning, "").is_warning


def test_restoring_a_revision_restores_its_flag(warning):
    turned = warning.revision
    assert not edits.restore(PERSON, warning, turned - 1).is_warning
    assert edits.restore(PERSON, warning, turned).is_warning
    assert edits.restore(PERSON, edits.remove(PERSON, warning)).is_warning


def test_a_merge_or_another_kind_still_says_to_avoid_it(place, warning):
    pair = [warning, rules.add(PERSON, place, GOOD).entry]
    merged = merges.merge(PERSON, place, pair, merges.proposal(pair))
    assert merged.is_warning
    note = edits.edit(PERSON, merged, edits.EntryChanges(kind="note"))
    assert (note.heading, note.is_warning) == (LABEL, False)


def test_a_long_title_is_kept_when_its_cut_heading_comes_back(warning):
    entry = retitle(warning, "x" * limits.TITLE_CHARS)
    entry.packed_title = entry.packed_title
    assert (len(entry.title), len(entry.heading)) == (limits.TITLE_CHARS, limits.TITLE_CHARS)


@pytest.mark.parametrize(
    ("export", "load"),
    [
        (("context", "export", "--format", "json"), ("context", "import")),
        (("context", "export"), ("context", "import")),
        (("export", "--targets", "store", "--out"), ("import",)),
    ],
)
def test_the_flag_survives_export_and_import(store, cli, warning, lookalike, export, load):
    before, path = states(), store.repo / "exported"
    cli.run(*export, str(path))
    Entry.objects.all().delete()
    if export[0] == "export":
        apps.get_model("transfer", "Provenance").objects.all().delete()
    cli.run(*load, str(path))
    assert states() == before == {HARMFUL: ("", True), GOOD: (TYPED, False)}


@pytest.mark.parametrize(
    ("more", "state"),
    [
        ({"revision": 3}, ("a joke", True)),
        ({"is_warning": True}, ("a joke", True)),
        ({"revision": 3, "kind": "note"}, (TYPED, False)),
        ({}, (TYPED, False)),
    ],
)
def test_only_an_older_json_export_is_read_by_its_label(store, cli, more, state):
    file = store.repo / "rules.json"
    file.write_text(json.dumps([{"text": HARMFUL, "kind": "rule", "title": TYPED} | more]))
    cli.run("context", "import", str(file))
    assert states() == {HARMFUL: state}


def test_the_migration_flags_entries_and_revisions(cli, lookalike):
    note = cli.json("remember", "A note", "--title", TYPED)["id"]
    words = [one.words for one in Revision.objects.order_by("pk")]
    migration = import_module("memory.migrations.0014_warning_flag")
    migration.flag_warnings(apps, connection.schema_editor())
    assert states() == {GOOD: ("a joke", True), "A note": (TYPED, False)}
    assert [one.is_warning for one in lookalike.revisions.all()] == [False, True]
    assert not Revision.objects.get(entry__uid=note).is_warning
    assert [one.words for one in Revision.objects.order_by("pk")] == words


def test_the_migration_unescapes_a_title_that_an_upgraded_peer_sent(lookalike):
    retitle(lookalike, lookalike.packed_title)
    migration = import_module("memory.migrations.0014_warning_flag")
    migration.flag_warnings(apps, connection.schema_editor())
    assert states() == {GOOD: (TYPED, False)}
