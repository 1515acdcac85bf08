import itertools
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory.core.errors import AisquareError
from memory.models import Revision
from memory.projects import places
from memory.wiki import serializers, services
from memory.wiki.lookup import Wiki
from memory.wiki.vault import exporter, folders, importer, loader
from tests import outside
from tests.memory.wiki.bulk import create_many

NOTE = (
    "---\n# mine\ntype: meeting\nrating: 1.10\ndone: false\naliases: [Nick]\ntags:\n- a/b\n"
    'see: "[[Plan]]"\n---\n\n  Indented, with [[work/Plan#Goal|it]] and ![[chart.png]]  \n\n'
)
TITLES = st.sampled_from(
    ["Go", "go", "é", "e\u0301", "../up", "a/b", "a:b", "CON", ".x", "C#", "設計", "no", "я" * 300]
) | st.text("aA/\\:|[]#.'\" 字", min_size=1, max_size=5).filter(str.strip)
BODIES = st.lists(st.sampled_from(["---\n", "k: v\n", "[[Go]]", " ", "\r\n", "\ufeff", "字"]))
DRAFTS = st.builds(
    services.PageDraft,
    TITLES,
    BODIES.map("".join),
    st.sampled_from(["concept", "entity", "source"]),
    tags=st.lists(TITLES.map(lambda title: title[:20]), max_size=2),
    aliases=st.lists(TITLES, max_size=1),
    links=st.lists(st.tuples(st.just("part-of"), st.just("Go")), max_size=1),
)


def write(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content.encode())
    return root


def notes_in(root):
    return {path: (root / path).read_bytes().decode() for path in folders.listing(root).notes}


def bring_in(wiki, root):
    return importer.save(wiki, *importer.read(wiki, root, folders.listing(root).notes))


def state(wiki):
    keys = (
        "title",
        "text",
        "type",
        "slug",
        "tags",
        "aliases",
        "author",
        "created_at",
        "updated_at",
    )
    rows = [
        [serializers.page(page)[key] for key in keys]
        + [link.type for link in page.links.order_by("type")]
        for page in wiki.pages()
    ]
    return sorted(map(json.dumps, rows))


NUMBERS = itertools.count()


@given(st.lists(DRAFTS, min_size=1, max_size=5))
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_export_then_import_changes_nothing(store, wiki, drafts):
    top = store.home / f"case{next(NUMBERS)}"
    write(top, {"one/x": "", "two/x": ""})
    first, second = (Wiki(wiki.actor, places.locate(top / name)) for name in ("one", "two"))
    create_many(first.actor, first.place, drafts)
    exporter.plan(first, top / "vault").write()
    assert sorted(path.name for path in top.iterdir()) == ["one", "two", "vault"]
    before = state(first)
    assert len(bring_in(first, top / "vault").unchanged) == len(before)
    bring_in(second, top / "vault")
    assert state(first) == state(second) == before
    assert len(bring_in(second, top / "vault").unchanged) == len(before)
    exporter.plan(second, top / "again").write()
    assert notes_in(top / "again") == notes_in(top / "vault")


def test_the_user_pool_is_exported_only_on_request(home, run):
    run("new", "Shared", "--text", "For the team")
    run("new", "Mine", "--text", "For me", "--user")
    run("export", home / "vault", "--include-user")
    assert sorted(notes_in(home / "vault")) == ["Mine.md", "Shared.md"]
    run("export", home / "vault")
    assert [file.name for file in (home / "vault").iterdir() if "Mine" in file.read_text()] == []
    assert list(notes_in(home / "vault")) == ["Shared.md"]


def test_a_vault_comes_back_byte_for_byte(home, run):
    notes = {"日記/Note.md": NOTE, "work/Plan.md": "", "old/Plan.md": "", "Plan.md": "[[Nick]]"}
    vault = write(home / "vault", notes | {".obsidian/a.md": "x", "chart.png": "x"})
    (vault / "out.md").symlink_to(write(home, {"private.md": "x"}) / "private.md")
    done = run("import", vault)
    assert (done["created"], done["attachments"], done["skipped"]) == (4, ["chart.png"], ["out.md"])
    assert run("import", vault)["unchanged"] == Revision.objects.count() == 4
    page = run("show", "Nick")
    assert (page["properties"]["rating"], page["properties"]["done"]) == (1.1, False)
    assert [link["state"] for link in page["links"]] == ["ok", "ok", "attachment"]
    run("export", home / "copy")
    assert notes_in(home / "copy") == notes

    run("edit", "Note", "--type", "entity", "--add-tag", "new")
    run("rename", "work/Plan", "Aim")
    assert run("export", vault)["deleted"] == 1
    expected = NOTE.replace("- a/b\n", "- a/b\n- new\n").replace("work/Plan", "Aim")
    assert notes_in(vault)["日記/Note.md"] == expected.replace(
        '"\n---', '"\nwiki-type: entity\n---'
    )
    assert run("import", vault)["unchanged"] == 4


def test_neither_side_loses_its_changes(home, new, run):
    new("A", "one"), new("B", "two")
    vault = write(home / "vault", {"A.md": "mine"})
    assert run("export", vault)["error"] == "conflict"
    assert notes_in(vault) == {"A.md": "mine"}
    (vault / "A.md").rename(home / "A.md")
    run("export", vault)
    run("edit", "B", "--body", "here")
    for words in ("there", "there again"):
        (vault / "A.md").write_text(words)
        assert run("export", vault)["error"] == "conflict"
        assert run("import", vault)["behind"] == ["B.md"]
        assert run("show", "A")["text"] == words
    (vault / "A.md").rename(vault / "Moved.md")
    (vault / "B.md").write_text("both")
    assert run("import", vault)["error"] == "conflict"
    assert run("import", vault, "--force")["updated"] == 2
    assert [page["title"] for page in run("list")] == ["B", "Moved"]


def test_a_file_with_a_secret_is_never_overwritten(home, run):
    notes = {"Keys.md": f"ghp_{'aB3dE6' * 6}"}
    vault = write(home / "vault", notes)
    run("import", vault)
    assert run("export", vault)["written"] == 0
    run("edit", "Keys", "--body", "gone")
    assert run("export", vault)["error"] == "conflict"
    run("remove", "Keys")
    run("export", vault)
    assert notes_in(vault) == notes


def test_no_path_leads_out_and_a_bad_file_stops_everything(home, wiki, run):
    run("import", write(home / "vault", {"sub/A.md": "a"}))
    (home / "elsewhere").mkdir()
    write(home / "target", {"x": ""}).joinpath("sub").symlink_to(home / "elsewhere")
    assert run("export", home / "target")["error"] == "conflict"
    assert not list((home / "elsewhere").iterdir())
    with pytest.raises(AisquareError, match=r"Z\.md: holds binary"):
        bring_in(wiki, write(home / "bad", {"B.md": "b", "Z.md": "\0\0\0\1\2"}))
    assert wiki.pages().count() == 1


def test_links_made_by_hand_travel(home, wiki, new, run):
    page, _, _ = new("A"), new("C++"), new("C#")
    services.link(wiki, page, "C#", "part-of"), services.link(wiki, page, "Later")
    run("export", home / "vault")
    other = Wiki(wiki.actor, places.locate(write(home / "other", {"x": ""})))
    bring_in(other, home / "vault")
    links = other.find("A").links.order_by("pk")
    assert [link.target and link.target.title for link in links] == ["C#", None]


def test_braincontext_links_become_wikilinks_again(home, run):
    files = {
        "index.md": "# Wiki index\n",
        "log.md": "# Wiki log\n",
        "a.md": "---\ntitle: A\nslug: a\ncreated: 2026-01-02T03:04:05.000Z\n---\n[it](big-b.md)\n",
        "big-b.md": "---\ntitle: Big B\nslug: big-b\nlinks:\n- {type: source, toSlug: a}\n---\n",
    }
    assert run("import", write(home / "vault", files))["created"] == 2
    assert run("import", home / "vault")["unchanged"] == 2
    page = run("show", "a")
    assert (page["text"], page["created_at"][:10]) == ("[[Big B|it]]\n", "2026-01-02")
    assert page["backlinks"][0]["type"] == "source"


def test_the_sample_of_braincontext(run):
    sample = outside.SHARED / "peers/braincontext/wiki-export"
    if not sample.is_dir():
        pytest.skip("braincontext's sample export is not beside this checkout")
    assert run("import", sample)["created"] == 4
    assert run("show", "checkout")["properties"].items() >= {"priority": 2}.items()
    assert run("lint", "--stale-days", 36_500)["counts"] == {"wanted": 1}


def test_a_rename_leaves_links_to_a_file_that_keeps_its_name(home, run):
    notes = {"2026-plan.md": "---\ntitle: Plan\n---\n", "A.md": "[[2026-plan]] [[Plan]]"}
    run("import", write(home / "vault", notes))
    run("rename", "Plan", "Aim")
    assert run("show", "A")["text"] == "[[2026-plan]] [[Aim]]"


@pytest.mark.parametrize(("end", "encoding"), [("\r\n", "utf-16"), ("\r", "utf-8-sig")])
def test_a_note_reads_alike_however_it_was_saved(home, run, end, encoding):
    vault = write(home / "vault", {"Note.md": ""})
    (vault / "Note.md").write_bytes(NOTE.replace("\n", end).encode(encoding))
    run("import", vault)
    run("export", home / "copy")
    assert notes_in(home / "copy") == {"Note.md": NOTE}


CHAIN = {f"P{n}.md": f"Page {n} leads to [[P{(n + 3) % 7}]]." for n in range(7)}
CHAIN["P0.md"] = "---\nlinks:\n- {type: part-of, toTitle: P6}\n---\n[[P3]]"


@pytest.fixture
def short_turns(monkeypatch):
    monkeypatch.setattr(loader, "NEW_PER_BATCH", 2)
    monkeypatch.setattr(loader, "CHANGED_PER_BATCH", 2)
    monkeypatch.setattr(loader, "BATCHES_PER_TRANSACTION", 1)


def save_with(wiki, root, between_turns):
    found = importer.read(wiki, root, folders.listing(root).notes)
    return importer.save(wiki, *found, advance=lambda done: done and between_turns())


@pytest.mark.usefixtures("short_turns")
def test_a_stopped_import_of_an_ordinary_vault_leaves_nothing(home, wiki, monkeypatch):
    monkeypatch.setattr(loader, "BATCHES_PER_TRANSACTION", 4)
    with pytest.raises(ZeroDivisionError):
        save_with(wiki, write(home / "vault", CHAIN), lambda: 1 / 0)
    assert not wiki.pages().exists()


@pytest.mark.usefixtures("short_turns")
def test_an_import_that_was_stopped_is_finished_by_the_next(home, wiki, run):
    def stop():
        raise KeyboardInterrupt

    vault = write(home / "vault", CHAIN)
    with pytest.raises(KeyboardInterrupt):
        save_with(wiki, vault, stop)
    assert wiki.pages().count() == 2
    assert len(bring_in(wiki, vault).created) == 5
    assert (run("graph")["links"], run("lint")["findings"]) == (8, [])
    assert len(bring_in(wiki, vault).unchanged) == 7


@pytest.mark.usefixtures("short_turns")
def test_others_write_between_the_turns_of_an_import(home, wiki, run):
    vault = write(home / "vault", CHAIN)
    save_with(wiki, vault, lambda: bring_in(wiki, vault))
    assert (wiki.pages().count(), wiki.links().count()) == (7, 8)
    write(vault, {path: f"{content} More." for path, content in CHAIN.items()})
    with pytest.raises(AisquareError, match="edited during the import"):
        save_with(wiki, vault, lambda: run("edit", "P6", "--body", "Mine."))
    assert run("show", "P6")["text"] == "Mine."


def test_an_index_written_into_a_vault_stays_an_index(home, new, run):
    new("Alone")
    run("index", "--out", home / "vault/index.md")
    run("export", home / "vault")
    assert run("import", home / "vault")["created"] == 1
    assert run("lint")["counts"] == {"orphan": 1}
