import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aisquare_site.transfer.markdownstore import entryfiles
from memory.access.actors import Actor
from memory.core import text
from memory.exchange.bundles import BundleFile
from memory.models import Entry, Kind
from memory.projects import places
from memory.skills import services, sidetables
from memory.wiki import services as wiki_services
from tests.world import CODER, inside

SKILL = b"---\nname: release\ndescription: Cut a release\n---\nRun the script.\n"


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def reasons(report):
    return " ".join(item["reason"] or "" for item in report["items"])


def actions(exported):
    return sorted(file["action"] for file in exported["files"])


@pytest.fixture
def mate(asq, empty_store, monkeypatch):
    """Gives a function that turns to a teammate's home and clone, or back."""
    from django.db import connection

    other = asq.world.home / "other.sqlite3"
    shutil.copy(empty_store, other)
    sides = [(other, asq.world.home / "clone"), (asq.world.database, asq.repo)]

    def turn():
        sides.reverse()
        database, asq.repo = sides[1]
        if not asq.repo.exists():
            asq.world.git("clone", "-q", asq.world.repo, asq.repo)
        asq.folder = asq.repo / ".aisquare/memory"
        connection.close()
        monkeypatch.setitem(connection.settings_dict, "NAME", database)

    return turn


def commit(asq):
    asq.export_store()
    asq.world.git("add", "-A", cwd=asq.repo)
    asq.world.git("commit", "-qm", "Memory", cwd=asq.repo)


def pull(asq):
    source = asq.world.repo if asq.repo != asq.world.repo else asq.world.home / "clone"
    asq.world.git("pull", "-q", "--no-rebase", "--no-edit", source, "main", cwd=asq.repo)


def is_still(asq):
    asq.export_store()
    asq.export_store("--check")
    return not asq.world.git("status", "--porcelain", cwd=asq.repo)


PIECES = ["---", "\n", "<<<<<<< a", "id: x", " ", "'", '"', "#", ",", "[", "no", "é", "*", "\t"]
WORDS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join).map(text.clean)
NAMES = st.lists(WORDS.map(text.one_line).filter(bool), max_size=3)


@settings(max_examples=60)
@given(WORDS.map(str.strip).filter(bool), WORDS.map(text.one_line), WORDS, NAMES, st.booleans())
def test_a_sheet_reads_back_as_it_was_written(body, title, why, names, flag):
    said = {"text": body, "title": title, "why": why, "tags": names, "on_path": names}
    sheet = entryfiles.EntryDocument(
        entryfiles.DEFAULTS | said | {"pinned": flag}, {"owner": "ops"}
    )
    assert entryfiles.parse(sheet.dump()) == sheet


def test_two_homes_merge_through_git_without_churn(asq, mate):
    shared, doomed = asq.remember("Use pnpm", "--tag", "js"), asq.remember("Old news")
    asq.remember("Seen by an agent", env=inside(CODER))
    commit(asq)
    mate()
    assert "has 3 entries" in " ".join(asq.json("init", "-y", "--no-onboard")["notes"])
    assert asq.texts() == []
    assert asq.import_store()["created"] == 3 and is_still(asq)
    assert asq.entry(shared)["tags"] == ["js"]
    assert sorted(entry["author_kind"] for entry in asq.entries()) == ["agent", "person", "person"]
    asq.run("context", "edit", shared, "--text", "Use pnpm 9")
    asq.remember("Theirs"), asq.remember("Said by both")
    commit(asq)
    mate()
    asq.remember("Ours"), asq.remember("Said by both")
    asq.run("context", "remove", doomed)
    commit(asq)
    for _ in range(2):
        pull(asq)
        asq.import_store("--prune")
        assert asq.texts() == ["Ours", "Said by both", "Seen by an agent", "Theirs", "Use pnpm 9"]
        assert is_still(asq)
        mate()


def test_conflict_markers_are_reported_and_stop_a_prune(asq, mate):
    uid = asq.remember("Use npm")
    commit(asq)
    for tool in ("yarn", "pnpm"):
        mate()
        asq.import_store()
        asq.run("context", "edit", uid, "--text", f"Use {tool}")
        commit(asq)
    with pytest.raises(subprocess.CalledProcessError):
        pull(asq)
    assert "conflict markers" in reasons(asq.import_store())
    assert "nothing was imported or pruned" in asq.import_store("--prune", code=1)["message"]
    assert actions(asq.export_store("--force")) == ["held"]
    assert asq.texts() == ["Use pnpm"] and "yarn" in asq.sheet(uid).read_text()


def test_edits_new_files_and_copies_come_back(asq):
    uid = asq.remember("Use npm")
    asq.export_store()
    file = asq.sheet(uid).rename(asq.folder / "tools.md")
    (asq.folder / "copy.md").write_text(file.read_text().replace("npm", "cargo"))
    asq.import_store()
    file.write_bytes(file.read_text().replace("npm", "pnpm").replace("\n", "\r\n").encode("utf-16"))
    new = asq.write(".aisquare/memory/ops/new.md", "---\nKind: Decision\ntags: a, b\n---\nNo ORM\n")
    assert actions(asq.export_store()) == ["held", "held", "unchanged"]
    assert asq.import_store("--dry-run")["created"] == 1 and len(asq.texts()) == 2
    asq.import_store()
    edit(new, "No ORM", "One ORM")
    assert asq.import_store()["updated"] == 1
    assert asq.texts() == ["One ORM", "Use cargo", "Use pnpm"]
    assert asq.entry(uid)["text"] == "Use pnpm"
    assert asq.entries("--kind", "decision")[0]["tags"] == ["a", "b"]
    assert actions(asq.export_store()) == ["unchanged"] * 3


@pytest.mark.parametrize("forced, kept", [("import_store", "yarn"), ("export_store", "pnpm")])
def test_an_entry_changed_on_both_sides_loses_neither(asq, forced, kept):
    uid = asq.remember("Use npm")
    asq.export_store()
    edit(asq.sheet(uid), "npm", "yarn")
    asq.run("context", "edit", uid, "--text", "Use pnpm")
    assert "both sides" in reasons(asq.import_store())
    assert actions(asq.export_store("--check", code=1)) == actions(asq.export_store()) == ["held"]
    assert asq.texts() == ["Use pnpm"] and "yarn" in asq.sheet(uid).read_text()
    getattr(asq, forced)("--force")
    assert asq.texts() == [f"Use {kept}"] and kept in asq.sheet(uid).read_text()
    asq.export_store("--check")


def test_changes_to_different_fields_are_merged(asq):
    uid = asq.remember("Use npm")
    asq.export_store()
    edit(asq.sheet(uid), "kind: note", "kind: note\ntags: [js]\nowner: ops")
    asq.run("context", "edit", uid, "--text", "Use pnpm")
    assert "merged" in reasons(asq.import_store())
    asq.export_store()
    assert asq.entry(uid)["tags"] == ["js"]
    assert asq.sheet(uid).read_text().endswith("- js\nowner: ops\n---\nUse pnpm\n")


def test_pruning_is_asked_for_and_stays_within_the_export(asq):
    gone, edited, _ = (asq.remember(name) for name in ("gone", "edited", "kept"))
    asq.export_store()
    asq.remember("later"), asq.remember("mine", "--user"), asq.remember("private", "--local")
    file, content = asq.sheet(gone), asq.sheet(gone).read_text()
    file.unlink(), asq.sheet(edited).unlink()
    asq.run("context", "edit", edited, "--text", "edited here")
    assert "--prune" in reasons(asq.import_store()) and len(asq.texts()) == 6
    asq.import_store("--prune")
    assert asq.texts() == ["edited here", "kept", "later", "mine", "private"]
    file.write_text(content)
    asq.import_store()
    assert "gone" in asq.texts()


def test_a_deleted_file_is_an_edit_but_a_deleted_folder_is_not(asq):
    uid = asq.remember("one")
    asq.export_store()
    asq.sheet(uid).unlink()
    assert actions(asq.export_store()) == ["held"]
    shutil.rmtree(asq.folder)
    asq.export_store()
    assert asq.sheet(uid)


@pytest.mark.parametrize(
    "old, new",
    [
        ("\n---\n", "\n"),
        ("kind: note", "tags: [a, b"),
        ("kind: note", "pinned: maybe"),
        ("id: ctx_", "id: x"),
        ("id: ", "was: "),
        ("kind: note", "status: deleted"),
        ("one\n", ""),
    ],
)
def test_a_damaged_file_changes_nothing(asq, old, new):
    uid = asq.remember("one")
    asq.export_store()
    edit(asq.sheet(uid), old, new)
    assert [item["type"] for item in asq.import_store()["items"]] == ["file"]
    asq.import_store("--prune", code=1)
    assert actions(asq.export_store()) == ["held"] and asq.texts() == ["one"]


def test_a_purge_names_the_file_and_the_next_export_removes_it(asq):
    uid = asq.remember("A slip")
    asq.export_store()
    asq.run("export")
    copies = asq.run("context", "purge", uid, "--yes", "--json")
    assert str(asq.sheet(uid)) in copies and "AGENTS.md" in copies
    assert asq.import_store()["created"] == 0
    asq.export_store()
    assert not asq.sheet(uid)


def test_powers_from_a_clone_need_the_persons_say(asq, mate):
    flags = ("--on-command", "git push*", "--block", "--category", "git")
    rule = asq.json("rule", "add", "Never push", *flags)["id"]
    pin = asq.remember("Read me", "--pin")
    asq.write(".aisquare/memory/all.md", "---\npool: user\n---\nEverywhere\n")
    commit(asq)
    mate()

    def powers():
        blocks = asq.json("rule", "list")[0]["blocks"]
        return blocks, asq.entry(pin)["pinned"], asq.texts("--user")

    assert "--trust" in asq.import_store()["warnings"][0]
    assert powers() == (False, False, []) and is_still(asq)
    assert asq.json("rule", "list")[0].items() >= {"category": "git", "id": rule}.items()
    asq.run("context", "edit", pin, "--text", "Read me first")
    asq.export_store()
    assert "pinned: true" in asq.sheet(pin).read_text()
    asq.import_store("--trust", code=1, env=inside(CODER))
    asq.import_store("--trust")
    assert powers() == (True, True, ["Everywhere"])
    edit(asq.sheet(rule), "git push*", "git*")
    assert asq.import_store()["warnings"] and not powers()[0]
    edit(asq.sheet(rule), "Never push", "Push away")
    assert "Only a person" in reasons(asq.import_store(env=inside(CODER)))


def test_another_checkout_or_project_can_use_the_same_files(asq):
    uid = asq.remember("Use npm")
    commit(asq)
    asq.run("context", "edit", uid, "--text", "Use pnpm")
    asq.export_store()
    asq.world.git("worktree", "add", "-q", tree := asq.world.home / "tree")
    assert asq.json("import", tree, cwd=tree)["updated"] == 0
    assert actions(asq.export_store(cwd=tree)) == ["updated"]
    other = asq.world.new_repo("other")
    assert [asq.import_store(cwd=other)["created"] for _ in range(2)] == [1, 0]


def test_pages_and_skills_travel(asq, mate):
    place = places.locate(asq.repo)
    draft = wiki_services.PageDraft("Cart", "  See [[Tax]].\n", "entity", aliases=["Basket"])
    draft.links = [("part-of", "The shop")]
    page = wiki_services.create(Actor(), place, draft).entry
    files = [
        BundleFile("SKILL.md", SKILL),
        BundleFile("bin/go.sh", b"#!/bin/sh\n", True),
        BundleFile("x.md", b"\0\1"),
    ]
    skill = services.store(Actor(), place, services.Bundle(files)).entry
    before = [entryfiles.of(Entry.objects.get(pk=entry.pk)) for entry in (page, skill)]
    commit(asq)
    mate()
    assert asq.import_store()["created"] == 2 and is_still(asq)
    assert [
        entryfiles.of(Entry.objects.get(kind=kind)) for kind in (Kind.PAGE, Kind.SKILL)
    ] == before
    edit(asq.sheet(skill.uid).with_suffix(".files") / "bin/go.sh", "sh", "bash")
    edit(asq.sheet(page.uid), "Tax", "VAT")
    assert asq.import_store()["updated"] == 2
    stored = sidetables.files_of(Entry.objects.get(uid=skill.uid))
    assert BundleFile("bin/go.sh", b"#!/bin/bash\n", True) in stored and len(stored) == 3
