from datetime import UTC, datetime

import pytest

from memory.core.errors import AisquareError
from memory.entries import creation, edits, purges
from memory.wiki import markup, services
from memory.wiki.models import Link, Page
from tests.memory.wiki.bulk import create_many


def targets(page):
    return [link.target and link.target.title for link in page.links.order_by("pk")]


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ("[[A]] [[B|b]] [[C#h]] ![[D]] [[#own]]", ["A", "B", "C#h", "D"]),
        ("| x |\n| - |\n| [[A\\|a]] |", ["A"]),
        ("```\n[[A]]\n```\n~~~\n[[B]]\n~~~\n\n    [[C]]\n\n`[[D]]` ``a ` [[E]]``", []),
        ("- one\n\n    [[A]]\n  - ```\n    [[B]]\n    ```", ["A"]),
        ("a ` stray\n\n[[A]] and ` another", ["A"]),
        ("\\[[A]] [[B|`code`]] \\`[[C]]\\`", ["B", "C"]),
        ("[a](My%20Note.md) [b](https://x.org/a.md) [c](<a b.md#h>)", ["My Note.md", "a b.md#h"]),
        ("[^1]: [[A]]\r\n\r\n# [[B]]", ["A", "B"]),
    ],
)
def test_links_are_found_outside_code(body, found):
    assert [one.name for one in markup.mentions(body)] == found


def test_a_wanted_link_resolves_and_stays_true_by_every_route(wiki, new):
    origin = new("Checkout", "See [[gateway#Retries|it]].")
    assert targets(origin) == [None]
    entry = new("Gateway").entry
    assert targets(origin) == ["Gateway"]
    edits.edit(wiki.actor, entry, edits.EntryChanges(title="C# bridge"))
    assert wiki.find("checkout").entry.text == "See [[C# bridge#Retries|it]]."
    assert targets(origin) == ["C# bridge"]
    edits.remove(wiki.actor, entry)
    assert not origin.links.get().target.live
    edits.restore(wiki.actor, entry, revision=1)
    assert wiki.find("checkout").entry.text == "See [[Gateway#Retries|it]]."
    services.link(wiki, origin, "Gateway", "part-of")
    purges.purge(wiki.actor, [entry])
    assert targets(origin) == [None]
    creation.remember(
        wiki.actor, wiki.place, creation.EntryDraft("x", kind="page", title="Gateway")
    )
    assert targets(origin) == ["Gateway"]
    edits.edit(wiki.actor, origin.entry, edits.EntryChanges(kind="note"))
    assert not Link.objects.exists()


def test_a_rename_spares_code_aliases_and_sources(wiki, new):
    page = new("Old", "I am [[Old]].", aliases=["Nick"])
    new("User", "![[old]] `[[Old]]` [[Nick]] [a](Old.md)\n\n| x |\n| - |\n| [[Old\\|o]] |\n")
    source = new("Raw", "[[Old]]\r\n", type="source")
    assert services.rename(wiki, page, "New one").entry.text == "I am [[New one]]."
    assert wiki.find("User").entry.text == (
        "![[New one]] `[[Old]]` [[Nick]] [a](New%20one.md)\n\n| x |\n| - |\n| [[New one\\|o]] |\n"
    )
    assert wiki.find("Raw").entry.text == "[[Old]]\r\n"
    assert targets(source) == ["New one"]
    services.rename(wiki, page, "a|b")
    assert set(targets(wiki.find("User"))) == {"a|b"}


def test_equal_bodies_are_two_pages_and_a_title_is_one(wiki, new):
    assert new("A").pk != new("B").pk
    assert new("A").pk == wiki.find("a").pk
    with pytest.raises(AisquareError, match="There is a page called 'A'"):
        new("a", "other")
    assert new("C++").slug != new("C#").slug


def test_an_edit_that_expects_an_old_revision_is_refused(wiki, new):
    page = new("A", "one")
    services.edit(wiki, page, edits.EntryChanges(details={"type": "entity"}), expected=1)
    with pytest.raises(AisquareError, match="revision 2, not 1"):
        services.edit(wiki, page, edits.EntryChanges(text="two"), expected=1)


def test_a_source_is_kept_as_it_came_but_for_secrets(wiki, new):
    body = "  \ufeffa\u200b\x0c\r\n" + "long " * 25_000
    page = new("Raw", f"{body}ghp_{'aB3dE6' * 6}\n\n", type="source")
    assert page.entry.text.startswith(body + "[redacted:") and page.entry.text.endswith("]\n\n")
    with pytest.raises(AisquareError, match="is a source"):
        edits.edit(wiki.actor, page.entry, edits.EntryChanges(text="x"))


def test_many_pages_keep_their_authors_and_dates(wiki):
    then = datetime(2025, 1, 2, tzinfo=UTC)
    signed = {"author": "codex", "author_kind": "agent", "created_at": then}
    drafts = [
        services.PageDraft("A", "[[B]]", links=[("part-of", "b")], **signed),
        services.PageDraft("B"),
    ]
    first, _ = create_many(wiki.actor, wiki.place, drafts)
    assert (first.entry.author, first.entry.updated_at) == ("codex", then)
    assert targets(first) == ["B", "B"]
    assert create_many(wiki.actor, wiki.place, drafts) == []
    assert Page.objects.count() == 2
