from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from memory.models import Entry
from memory.wiki import contradictions, graph, lint, services
from memory.wiki.models import Page
from tests.memory.wiki import pairs
from tests.memory.wiki.bulk import create_many


def test_a_page_is_written_read_and_kept_out_of_lists_and_briefings(world):
    body = "Retries with jitter.\n\n## Limits\n\n| Name | Most |\n| - | - |\n| tries | 2 |\n"
    world.run("wiki", "new", "Gateway", "--type", "entity", "--file", "-", stdin=body)
    world.run("wiki", "table", "set", "gateway", "--row", "tries", "--col", "Most", "--value", "3")
    late = "--find", "jitter", "--replace", "backoff", "--if-rev", "1"
    assert world.error("wiki", "replace", "Gateway", *late) == "conflict"
    assert world.json("wiki", "show", "Gateway")["text"] == body.replace("2", "3")
    assert world.json("context", "list") == []
    assert world.json("context", "search", "jitter")[0]["kind"] == "page"
    briefing = world.json("context", "preview")["block"]
    assert "The wiki has 1 page" in briefing and "jitter" not in briefing
    assert "Left out" not in briefing


def test_each_step_of_reading_has_its_cost(new, run):
    new("Rates", "| a |\n| - |\n| 1 |\n", type="datatable")
    new("Long", "Opening.\n\n# One\n\n" + "word " * 200 + "\n\n## Two\n\n![[Rates]]\n")
    new("Raw", "short", type="source")
    peek = run("show", "Long", "--peek")
    assert [part["heading"] for part in peek["outline"]] == ["One", "Two"]
    assert len(peek["text"]) <= 400 < peek["tokens"] * 4
    assert run("show", "Long", "--max-tokens", 6)["text"] == "Opening.\n\n# One"
    assert run("get", "Long", "--section", "Two", raw=True) == "## Two\n\n| a |\n| - |\n| 1 |\n"
    index = run("index", "--budget", 26)
    assert [page["title"] for page in index["pages"]] == ["Long", "Rates"]
    assert index["tokens"] <= 26 and index["left_out"] == 1


def test_walks_go_either_way_but_never_through_an_index(wiki, new, run):
    pages = [new("A", "[[B]]"), new("B"), new("C", "[[B]] [[D]]"), new("D"), new("E")]
    home = new("Home", "[[A]] [[D]] [[E]]", type="index")
    assert run("path", "A", "D", raw=True) == (
        "[[A]] -references-> [[B]] <-references- [[C]] -references-> [[D]]\n"
    )
    assert graph.path(wiki, pages[0], pages[4]) == []
    assert [stop["title"] for stop in graph.path(wiki, pages[1], home)] == ["B", "A", "Home"]
    near = run("related", "A", "--depth", 2)
    assert [(one["title"], one["distance"]) for one in near] == [("B", 1), ("Home", 1), ("C", 2)]
    assert [page["title"] for page in run("graph")["orphans"]] == ["A", "C", "E"]
    run("remove", "B")
    assert run("path", "A", "D") == []


def test_lint_has_every_rule(store, wiki, new, run):
    (store.repo / "pay.py").write_text("TRIES = 2\n")
    new("Home", "[[A]]", type="index")
    new("A", "[[Gone]] [[Nobody]] [[Nick]] ![[x.png]]\n\nThe retry limit is 3.", files=["pay.py"])
    new("B", "The retry limit is 5.", aliases=["Nick"])
    # Only an import can give two pages one alias.
    create_many(wiki.actor, wiki.place, [services.PageDraft("C", aliases=["Nick"])])
    new("Gone")
    run("remove", "Gone")
    steps = run("ingest", "-", "--title", "Raw", stdin=b"text")["checklist"]
    assert not any(step["done"] for step in steps)
    run("verify", "B")
    long_ago = timezone.now() - timedelta(46)
    Page.objects.filter(title="B").update(verified_at=long_ago)
    Entry.objects.filter(title="C").update(updated_at=long_ago)
    (store.repo / "pay.py").write_text("TRIES = 3\n")
    counts = run("lint")["counts"]
    assert counts == dict.fromkeys(lint.RULES, 1) | {"orphan": 2, "missing-from-index": 2}
    new("Digest", "[[Raw]] bears on [[A]].", type="summary")
    assert [s["done"] for s in run("ingest", "Raw", "--status")["checklist"]] == [1, 1, 0, 0]


def test_contradictions_and_what_only_looks_like_one(wiki):
    def found(pair):
        with transaction.atomic():
            drafts = map(services.PageDraft, ("Billing", "Search"), pair)
            create_many(wiki.actor, wiki.place, list(drafts))
            clashes = contradictions.among(wiki, ())
            transaction.set_rollback(True)
        return bool(clashes)

    assert [pair for pair in pairs.CLASHING if not found(pair)] == pairs.MISSED
    assert list(filter(found, pairs.AGREEING)) == []


def test_a_page_that_supersedes_another_may_contradict_it(new, run):
    new("Billing", "We always deploy on Fridays.")
    new("Search", "We never deploy on Fridays.")
    assert len(run("lint", "--rule", "contradiction")["findings"]) == 1
    run("link", "Search", "Billing", "--type", "supersedes")
    assert run("lint", "--rule", "contradiction")["findings"] == []


@pytest.mark.sqlite
def test_an_empty_page_upsets_neither_an_export_nor_a_purge(new, run):
    empty, _ = new("Empty"), new("Other", "words")
    assert run("export", "--format", "json", command="context") == []
    assert run("purge", empty.entry.uid, command="context")["copies"] == []
