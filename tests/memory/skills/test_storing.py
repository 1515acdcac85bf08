"""A bundle stays true to its entry, whichever way the entry is changed."""

import bz2
import gzip
import io
import lzma
import zipfile
from datetime import UTC, datetime

import pytest

from memory.access.actors import Actor, ActorKind
from memory.core.errors import AisquareError
from memory.entries import creation, edits, purges
from memory.entries.edits import EntryChanges
from memory.exchange.bundles import BundleFile
from memory.models import Entry
from memory.projects import places
from memory.skills import services, sidetables
from memory.skills.models import Skill, SkillFile

PERSON = Actor()
AGENT = Actor(ActorKind.AGENT, agent="codex", session_id="s1")
HEAD = "---\nname: deploy\ndescription: Ship the web app\n---\n"
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def place(store):
    return places.locate(store.repo)


def add(place, said=HEAD + "Run it.\n", *more, actor=PERSON, **options):
    files = [BundleFile("SKILL.md", said.encode()), *more]
    return services.store(actor, place, services.Bundle(files, **options))


def held(entry):
    return {file.path: file.content for file in sidetables.files_of(Entry.objects.get(pk=entry.pk))}


def test_adding_again_is_a_revision_that_restore_undoes(place):
    first = add(place, HEAD, BundleFile("a.bin", b"\0\1"), BundleFile("gone", b""))
    before = held(first.entry)
    assert not add(place, HEAD, BundleFile("a.bin", b"\0\1"), BundleFile("gone", b"")).changed
    again = add(place, HEAD, BundleFile("a.bin", b"\0\2"))
    assert (again.entry.pk, again.entry.revision, again.created) == (first.entry.pk, 2, False)
    assert held(first.entry) == {"SKILL.md": HEAD.encode(), "a.bin": b"\0\2"}
    assert edits.restore(PERSON, first.entry, 1).revision == 3
    assert held(first.entry) == before


def test_an_edit_rewrites_the_manifest_in_its_own_encoding(place):
    raw = "\ufeff" + (HEAD + "Old  \n\n").replace("\n", "\r\n")
    entry = add(place, raw).entry
    edits.edit(PERSON, entry, EntryChanges(add_tags=["web"]))
    assert held(entry)["SKILL.md"] == raw.encode()
    edits.edit(PERSON, entry, EntryChanges(text="New"))
    assert held(entry)["SKILL.md"] == raw.replace("Old  \r\n", "New").encode()
    assert (
        edits.edit(PERSON, entry, EntryChanges(text=HEAD.replace("deploy", "ship"))).title == "ship"
    )
    for bad in (EntryChanges(title="other"), EntryChanges(text="---\nname: x\n---\n")):
        with pytest.raises(AisquareError):
            edits.edit(PERSON, entry, bad)
    edits.restore(PERSON, entry, 1)
    assert (held(entry)["SKILL.md"], Skill.objects.get().name) == (raw.encode(), "deploy")


def test_a_pool_has_one_live_skill_of_a_name(place):
    old = edits.remove(PERSON, add(place).entry)
    new = add(place, HEAD + "Other.").entry
    add(place, HEAD + "Mine.", pool="user")
    for deed, entry in ((edits.restore, old), (edits.promote, new)):
        with pytest.raises(AisquareError, match="has a skill deploy already"):
            deed(PERSON, entry)


def test_an_entry_that_holds_a_whole_manifest_becomes_a_skill(place):
    entry = creation.remember(PERSON, place, creation.EntryDraft(HEAD + "Go.", kind="skill")).entry
    creation.remember(PERSON, place, creation.EntryDraft("Just a tip", kind="skill"))
    assert held(entry) == {"SKILL.md": f"{HEAD}Go.\n".encode()}
    assert Skill.objects.get().name == "deploy"


def test_another_tools_skill_keeps_its_author_date_and_confidence(place):
    then = datetime(2025, 1, 2, tzinfo=UTC)
    said = "# CI\n\n**Confidence:** medium\n**Updated:** 2025\n\nCache the wheels.\n"
    entry = add(place, said, name="ci", author="Ripley", created_at=then).entry
    assert (entry.author, entry.created_at, entry.skill.earned_by) == ("Ripley", then, "ripley")
    assert (entry.skill.description, entry.skill.confidence) == ("Cache the wheels.", "medium")
    assert add(place, said + "!", name="ci", confidence="low").entry.skill.confidence == "medium"
    assert add(place, confidence="high", actor=AGENT).entry.skill.confidence == "low"


@pytest.mark.parametrize(
    "path", ["../x", "/etc/x", "a//b", "a\\b", ".git/config", "SKILL.md", "SKILL.md/x", "a/" * 21]
)
def test_a_path_that_is_not_plainly_inside_is_refused(place, path):
    with pytest.raises(AisquareError):
        add(place, HEAD, BundleFile(path))
    assert not Entry.objects.exists()


@pytest.mark.sqlite
def test_neither_a_secret_nor_a_purged_file_is_left_in_the_store(place, store):
    with pytest.raises(AisquareError, match=r"key\.bin holds a secret"):
        add(place, HEAD, BundleFile("key.bin", b"\0\1\2\0\0" + SECRET.encode()))
    wide = BundleFile("a.ps1", f"zebra-marker {SECRET}".encode("utf-16"))
    stored = add(place, HEAD + SECRET, wide, BundleFile("b", b"okapi-marker"))
    entry = stored.entry
    assert [warning.split()[0] for warning in stored.warnings] == ["SKILL.md", "a.ps1"]
    assert held(entry)["a.ps1"].decode("utf-16").startswith("zebra-marker [redacted:")

    def stored():
        return b"".join(file.read_bytes() for file in store.data.glob("*.sqlite3*"))

    assert SECRET.encode() not in stored() and b"okapi-marker" in stored()
    purges.purge(PERSON, [entry])
    assert b"okapi-marker" not in stored() and b"Ship the web" not in stored()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("secret", [SECRET, 'password = "9fK2mQ7x-Lw"'])
def test_a_secret_in_text_that_cannot_be_rewritten_is_refused(place, encoding, secret):
    with pytest.raises(AisquareError, match=r"a\.ps1 holds a secret"):
        add(place, HEAD, BundleFile("a.ps1", f"# Café\n{secret}".encode(encoding)))


def test_a_skill_that_was_stored_in_a_legacy_code_page_can_be_read_and_saved(place):
    entry = add(place, HEAD + "Café", BundleFile("a.bat", b"echo caf\xe9")).entry
    SkillFile.objects.filter(path="SKILL.md").update(content=f"{HEAD}Café".encode("cp1252"))
    assert sidetables.files_of(entry)[1].text() == "echo caf\ufffd"
    entry = Entry.objects.get(pk=entry.pk)
    edits.edit(PERSON, entry, EntryChanges(add_tags=["ops"]))
    assert held(entry)["SKILL.md"].decode() == f"{HEAD}Café\n"


def zipped(data):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner", data)
    return packed.getvalue()


@pytest.mark.parametrize(
    "pack", [zipped, gzip.compress, bz2.compress, lzma.compress, lambda one: zipped(zipped(one))]
)
def test_a_compressed_file_is_refused_only_for_a_secret(place, pack):
    with pytest.raises(AisquareError, match="assets holds a secret"):
        add(place, HEAD, BundleFile("assets", pack(b"x " * 99 + b"ghp_" + b"aB3dE6" * 6)))
    harmless = pack(b"\0" * 100_000)
    for content in (harmless, harmless[:-9]):
        assert held(add(place, HEAD, BundleFile("assets", content)).entry)["assets"] == content
