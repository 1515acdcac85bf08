"""Each sample store imports to what its expected.json says, and a second import changes nothing."""

import json
from collections import Counter

import pytest

from bus import serializers
from bus.models import Event, Session, Task
from memory import serializers as memory_serializers
from memory.models import Entry, Project, Prompt, Revision
from memory.skills.models import Skill, SkillFile
from memory.wiki.models import Link, Page
from tests.aisquare_site.transfer.importers import stores


@pytest.fixture
def twice(bring):
    def twice(path):
        planned, first = bring(path, dry_run=True), bring(path)
        revisions, again = Revision.objects.count(), bring(path)
        assert first.count("created") == planned.count("created") > 0
        assert again.count("created") == again.count("updated") == 0
        assert Revision.objects.count() == revisions

    return twice


def expected_in(folder):
    return json.loads((folder / "expected.json").read_text())


def live(*fields, **filters):
    return set(Entry.objects.active().filter(**filters).values_list(*fields, flat=len(fields) == 1))


@pytest.mark.parametrize("version", ["0.2.0", "0.9.0"])
def test_aisquare_cli(peers, home, twice, version):
    sample = peers / "aisquare" / version
    expected = expected_in(sample)
    twice(stores.execute(home / "old/context.db", (sample / "home/context.sql").read_text()).parent)
    assert dict(Project.objects.values_list("root", "pk")) == expected["projects"]
    assert live("text") == set(expected["entries"]["live_texts"])
    assert len(live("pk", project=None)) == expected["entries"]["live_user"]
    assert Entry.objects.get(status="deleted").text in expected["entries"]["tombstoned"]
    for exported in json.loads((sample / "export.json").read_text()):
        ours = memory_serializers.entry(Entry.objects.get(uid=exported["id"]))
        assert {name: ours[name] for name in exported} == exported
    assert {
        task.title: {
            **{name: serializers.task(task)[name] for name in ("key", "status", "claimed_by")},
            "needs": [need.title for need in task.needs.all()],
        }
        for task in Task.objects.all()
    } == expected["tasks"]
    assert Counter(Event.objects.values_list("kind", flat=True)) == expected["events_by_kind"]
    assert {
        one.pk: {"role": one.role, "state": one.state, "ended": bool(one.ended_at)}
        for one in Session.objects.all()
    } == expected["sessions"]
    assert [prompt.text for prompt in Prompt.objects.order_by("created_at")] == expected["prompts"]


def test_memosq(peers, twice, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    twice(peers / "memosq")
    expected = expected_in(peers / "memosq")
    counts = expected["counts"]
    dropped = counts["exact_duplicates"] + counts["placeholder_prompts"]
    assert Entry.objects.count() == counts["entries"] - dropped
    for row in (row for row in expected["entries"] if row["summary"] != "{{prompt}}"):
        entry = Entry.objects.get(text=row["summary"])
        for name in ("agent", "action", "outcome", "files", "tags"):
            assert getattr(entry, name) == row[name]
        assert entry.why == row["decision"]


def test_squad(peers, twice):
    twice(peers / "squad")
    expected = expected_in(peers / "squad")
    assert len(live("pk")) == expected["counts"]["live_records"]
    for one in expected["decisions"] + expected["inbox"]:
        entry = Entry.objects.active().get(text__startswith=one["title"], kind="decision")
        assert (entry.author, entry.why) == (one["author"], one["why"])
        assert ", ".join(one["references"]) in entry.text
    governed = [expected["front_matter_decision_inside_decisions_md"], expected["local"]]
    for one in governed + expected["policies"]:
        assert (one["author"], one["title"], one["text"]) in live("author", "title", "text")
    directive = memory_serializers.entry(Entry.objects.get(kind="rule", author_kind="person"))
    assert [directive[name] for name in ("author", "text")] == [*expected["directive"].values()][1:]
    assert directive["created_at"].startswith(expected["directive"]["at"][:19])
    assert live("keeper", "text", kind="history") == {
        (one["agent"], one["text"]) for one in expected["history"]
    }
    assert Entry.objects.get(status="archived").text == expected["archived"]["title"]
    assert not live("text") & set(expected["must_not_be_live"])
    for one in expected["skills"]:
        assert (
            one["text"]
            in Skill.objects.get(name=one["name"], confidence=one["confidence"]).entry.text
        )


def test_a_squad_export_holds_nothing_that_its_folder_does_not(peers, twice, bring):
    twice(peers / "squad/squad-export.json")
    assert len(live("pk")) == 8
    bring(peers / "squad/.squad")
    assert len(live("pk")) == expected_in(peers / "squad")["counts"]["live_records"]


@pytest.mark.parametrize("exported", [False, True])
def test_braincontext(peers, home, twice, bring, exported):
    sample = peers / "braincontext"
    expected = expected_in(sample)
    exports = [sample / "store-export", sample / "wiki-export"]
    store = stores.execute(home / ".braincontext/store.db", (sample / "store.sql").read_text())
    for path in exports if exported else [store]:
        twice(path)
    assert [bring(path).count("created") for path in exports] == [0, 0]
    for one in expected["contexts"]:
        entry = Entry.objects.active().get(text__endswith=one["body"].strip())
        assert (entry.kind, entry.title or None, entry.pool) == (
            one["kind"],
            one["title"],
            one["scope"],
        )
        assert set(one["tags"]) <= set(entry.tags)
        if "earlier_body" in one and not exported:
            assert [r.text for r in entry.revisions.all()] == [one["earlier_body"], one["body"]]
    assert Entry.objects.get(kind="rule").rule.on_path == ["src/pricing/**", "src/basket/**"]
    assert not live("text") & set(expected["must_not_be_live"])
    pages = Page.objects.values_list("title", "type", "entry__text")
    assert set(pages) == {tuple(page.values()) for page in expected["pages"]}
    assert {
        (link.origin.title, link.type, link.name, link.target is None)
        for link in Link.objects.all()
    } == {tuple(link.values()) for link in expected["links"]}
    side_files = SkillFile.objects.exclude(path="SKILL.md").count()
    assert side_files == (0 if exported else expected["counts"]["skill_files"])
