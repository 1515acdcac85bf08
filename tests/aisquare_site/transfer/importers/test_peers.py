import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aisquare_site.transfer.importers.sources import squad_decisions
from bus import serializers
from bus.models import Event, Task
from memory.access.actors import Actor, ActorKind
from memory.models import Entry
from memory.playbook import ratings
from memory.playbook.models import Evidence
from memory.skills.models import Skill, SkillFile
from memory.wiki.models import Link, Page
from tests.aisquare_site.transfer.importers import stores
from tests.aisquare_site.transfer.importers.stores import memosq_row

DECISIONS = """\
# Squad Decisions

## Active Decisions

No decisions recorded yet.

## Governance

- All meaningful changes require team consensus
- Releases need two reviews

### 20260412T021515: User directive
**By:** Zoë (via Copilot)
**What**: Never deploy on a Friday.
**Why**: Nobody is on call.

---

## Cache the catalogue (2026-04-13)
**Author:** kane

### Context
It is slow:

```sh
# not a heading
```
---
id: 1234
class: POLICY
title: "Quotes"
author: "dallas"
---

Use single quotes.

### 2026-04-14T05-24-01: Prices in cents
**By:** kane
**What:** Prices in cents
**Why:** Floats drift.

They lost a cent.
"""
HISTORY = "# kane\n## Learnings\n### 2026-03-01\nTax is hourly.\n## Issues"
EARNED = "# restock\n\n**Confidence:** medium\n**Updated:** 2026-03-01T10:00:00Z\n\nSort the sheet."


def stored(*fields, **filters):
    return list(Entry.objects.filter(**filters).order_by("pk").values_list(*fields))


def test_memosq_rows_become_activity_on_the_users_clock(bring, home, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    failed = memosq_row(1, "Cached", outcome="failed", decision="Cache it", files="a.py, b.py,")
    rows = [failed, failed | {"id": 2}, failed | {"id": 3, "timestamp": "2026-03-02T09:00:00"}]
    rows += [memosq_row(4, "Set up", agent="openmemory", action="init"), memosq_row(5, "")]
    stores.database(home / "code/.openmemory/memory.db", memory_entries=rows)
    assert bring(home / "code").count("skipped") == 3
    first, later = Entry.objects.order_by("pk")
    assert (first.outcome, first.why, first.files) == ("failed", "Cache it", ["a.py", "b.py"])
    assert (first.byline, later.created_at.isoformat()) == (
        "agent codex",
        "2026-03-02T00:00:00+00:00",
    )


@pytest.mark.parametrize(
    "saved",
    [DECISIONS.encode(), DECISIONS.replace("\n", "\r\n").encode("utf-16")],
    ids=["plain", "wide"],
)
def test_squads_decisions_in_their_many_spellings(bring, home, saved):
    bring(stores.files(home / ".ai-team", {"decisions.md": saved}))
    assert stored("kind", "author", "title", "text", "why") == [
        ("decision", "squad", "", "Releases need two reviews", ""),
        ("rule", "Zoë", "", "Never deploy on a Friday.", "Nobody is on call."),
        (
            *("decision", "kane", "Cache the catalogue"),
            *("### Context\nIt is slow:\n\n```sh\n# not a heading\n```", ""),
        ),
        ("rule", "dallas", "Quotes", "Use single quotes.", ""),
        ("decision", "kane", "", "Prices in cents", "Floats drift.\n\nThey lost a cent."),
    ]
    assert str(Entry.objects.last().created_at) == "2026-04-14 05:24:01+00:00"


@settings(max_examples=150)
@given(
    st.lists(
        st.sampled_from(["### 2026-01-01: T", "## U", "**What:** W", "**Why:** Y", "- B", "P", ""])
    )
)
def test_no_words_of_a_decision_are_dropped(lines):
    numbered = [line and f"{line}{number}." for number, line in enumerate(lines)]
    found = squad_decisions.items("\n".join(numbered), {})
    kept = " ".join(f"{one.record.title} {one.record.text} {one.record.why}" for one in found)
    assert all(line.split()[-1] in kept for line in numbered if line)


def test_a_squad_decision_is_followed_from_the_inbox_to_the_archive(bring, home):
    block = "### 2026-03-01: Cards only\n**By:** kane\n**What:** Take cards only\n"
    squad = stores.files(home / ".squad", {"decisions/inbox/kane.md": block})
    bring(squad)
    (squad / "decisions/inbox/kane.md").rename(squad / "decisions-archive.md")
    assert bring(squad).count("updated") == 1
    assert stored("status") == [("archived",)]


def test_squads_histories_and_earned_skills_come_but_not_its_starters(bring, home):
    starter = "---\nname: reflect\ndescription: Think\nsource: earned\n---\nThink."
    contents = {
        ".squad/agents/kane/history.md": HISTORY,
        ".squad/agents/ash/history.md": b"\0\1\2\3\xff",
        ".github/skills/restock/SKILL.md": EARNED,
        ".github/skills/restock/sort.sh": "sort",
        ".github/skills/reflect/SKILL.md": starter,
    }
    code = stores.files(home / "code", contents)
    (code / ".squad/decisions.md").symlink_to(
        stores.files(home, {"private": "Private"}) / "private"
    )
    assert bring(code).count("skipped") == 3
    assert stored("keeper", "text", kind="history") == [("kane", "Tax is hourly.")]
    assert (Skill.objects.get().confidence, Entry.objects.count()) == ("medium", 2)
    stores.files(code, {".github/skills/restock/sort.sh": "sort -n"})
    assert bring(code).count("updated") == 1
    assert bytes(SkillFile.objects.get(path="sort.sh", dropped_in=None).content) == b"sort -n"


def test_a_braincontext_store_with_its_history_wiki_and_inbox(bring, home):
    page = {"kind": "note", "scope": "project", "page_type": "entity"}
    skill = {"kind": "skill", "title": "Restock", "scope": "project"}
    thread = {"num": 1, "title": "Coupons", "status": "in_progress", "from_handle": "zoe"}
    said = {"author_handle": "zoe", "type": "message"}
    store = stores.database(
        home / "store.db",
        contexts=[
            {
                "id": "A",
                "body": "Use pnpm",
                "kind": "rule",
                "scope": "local",
                "agent_source": "claude",
            },
            page | {"id": "B", "title": "Checkout", "body": "See [[Tax]]"},
            page | {"id": "C", "title": "Tax", "body": "", "metadata": '{"props": {"rate": 19}}'},
            skill | {"id": "D", "body": "Sort it"},
            skill | {"id": "E", "body": "A namesake"},
        ],
        context_history=[{"context_id": "A", "new_body": body} for body in ("Use npm", "Use pnpm")],
        links=[{"from_id": "C", "to_id": "B", "type": "part-of"}],
        inbox_threads=[thread | {"id": "T", "kind": "task"}, thread | {"id": "Q", "kind": "ask"}],
        inbox_messages=[
            said | {"id": "1", "thread_id": "T", "body": "Add them"},
            said | {"id": "2", "thread_id": "Q", "body": "Do they stack?"},
        ],
    )
    [skipped] = [line for line in bring(store).lines if line.action == "skipped"]
    assert "has a skill restock already" in skipped.reason
    rule = Entry.objects.get(kind="rule", local=True, author="claude")
    assert [revision.text for revision in rule.revisions.all()] == ["Use npm", "Use pnpm"]
    links = Link.objects.values_list("type", "target__title")
    assert set(links) == {("references", "Tax"), ("part-of", "Checkout")}
    assert "rate: 19" in Page.objects.get(title="Tax").front_matter
    assert (
        serializers.task(Task.objects.get())["needs_approval"]
        and Task.objects.get().detail == "Add them"
    )
    assert Event.objects.get(kind="question").text == "Coupons: Do they stack?"
    stores.execute(store, "UPDATE contexts SET body = 'Flat', page_type = 'concept' WHERE id = 'C'")
    assert bring(store).count("updated") == 1
    assert Page.objects.get(type="concept").entry.text == "Flat" and links.all().count() == 2


def test_braincontexts_wiki_export_gets_its_wikilinks_back(bring, home):
    pages = {
        "a.md": "---\ntitle: Checkout\ntype: entity\nslug: a\n---\nTo [the tax](b.md), [x](c.md)",
        "b.md": "---\ntitle: Tax\ntype: source\nslug: b\nuri: /tax.md\n---\nFlat",
    }
    bring(stores.files(home / "wiki", pages | {"index.md": "# Index", "log.md": "# Log"}))
    assert stored("text") == [("To [[Tax|the tax]], [x](c.md)",), ("Flat",)]
    assert Page.objects.get(type="source").uri == "/tax.md"


CASS = {
    "relevantBullets": [
        {
            "id": "b-1",
            "content": "Check expiry first",
            "maturity": "proven",
            "category": "Debugging",
        },
        {"id": "b-2", "content": "Log less", "maturity": "candidate", "harmfulCount": 1},
        {"id": "b-3", "content": None},
    ],
    "antiPatterns": [{"id": "b-4", "content": "Don't cache tokens", "effectiveScore": 3.2}],
    "historySnippets": [{"agent": "claude", "snippet": "Fixed the timeout"}],
    "diary": [{"id": "d-1", "accomplishments": ["Added limits"], "decisions": ["Use Redis"]}],
}


def test_cass_rules_keep_their_standing_and_stay_learned(bring, home):
    done = bring(stores.files(home, {"cm.json": json.dumps({"data": CASS})}) / "cm.json")
    assert (done.formats, done.count("skipped")) == (["cass-memory"], 1)
    rules = Entry.objects.filter(kind="rule").order_by("pk")
    assert [(e.status, ratings.of(e).maturity, ratings.of(e).harmful) for e in rules] == [
        ("active", "proven", 0),
        ("proposed", "candidate", 1),
        ("active", "established", 0),
    ]
    assert all(ratings.of(entry).learned and not entry.is_warning for entry in rules)
    assert (rules[0].rule.category, rules[2].tags) == ("debugging", ["anti-pattern"])
    diaries = [("Done: Added limits\nDecided: Use Redis",), ("Fixed the timeout",)]
    assert stored("text", kind="diary") == diaries
    assert bring(home / "cm.json").count("skipped") == 6


def test_an_agent_cannot_promote_a_rule_with_imported_evidence(bring, home):
    agent = Actor(ActorKind.AGENT, agent="codex")
    bring(stores.files(home, {"cm.json": json.dumps(CASS)}) / "cm.json", agent)
    assert set(stored("status", kind="rule")) == {("proposed",)} and not Evidence.objects.exists()
