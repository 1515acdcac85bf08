"""No route gives two pages one name, takes another page's links, or brings back dead ones."""

import pytest

from memory.core.errors import AisquareError
from memory.entries import creation, edits
from memory.entries.edits import EntryChanges
from memory.wiki import services


def targets(page):
    return [link.target and link.target.title for link in page.links.order_by("pk")]


def test_a_page_whose_title_was_reused_returns_once_the_other_is_renamed(wiki, new):
    first = new("Gateway", "first")
    services.remove(wiki, first)
    second = new("gateway", "second")
    with pytest.raises(AisquareError, match="wiki rename gateway TITLE"):
        edits.restore(wiki.actor, first.entry)
    services.rename(wiki, second, "Other")
    edits.restore(wiki.actor, first.entry)
    assert wiki.find("Gateway").entry.text == "first"


def test_a_revision_does_not_take_back_a_title_that_was_reused(wiki, new):
    page = services.rename(wiki, new("Gateway", "first"), "Old gateway")
    new("Gateway", "second")
    with pytest.raises(AisquareError, match="There is a page called 'Gateway'"):
        edits.restore(wiki.actor, page.entry, 1)


@pytest.mark.parametrize("name", ["PSP", "psp", "Payment Gateway", "payment-gateway", "Mine"])
@pytest.mark.parametrize("field", ["title", "alias"])
def test_no_edit_takes_a_name_by_which_another_page_is_linked(wiki, new, name, field):
    new("Payment Gateway", "Pays.", aliases=["PSP"])
    new("Mine", pool="user")
    origin, other = new("Checkout", "[[PSP]] [[payment-gateway]] [[Mine#Top]]"), new("Other")
    changes = (
        EntryChanges(title=name) if field == "title" else EntryChanges(details={"aliases": [name]})
    )
    with pytest.raises(AisquareError, match=r"Payment Gateway|Mine"):
        edits.edit(wiki.actor, other.entry, changes)
    assert targets(origin) == ["Payment Gateway", "Payment Gateway", "Mine"]


def test_no_other_route_makes_a_twin(wiki, new):
    new("Gateway", "mine", pool="user")
    page = new("Gateway", "ours", aliases=["PSP"])
    note = creation.remember(
        wiki.actor, wiki.place, creation.EntryDraft("A note", title="Gateway")
    ).entry
    for route in (
        lambda: new("PSP"),
        lambda: new("Other", aliases=["gateway"]),
        lambda: edits.promote(wiki.actor, page.entry),
        lambda: edits.edit(wiki.actor, note, EntryChanges(kind="page")),
        lambda: creation.remember(
            wiki.actor, wiki.place, creation.EntryDraft("x", "", "page", "Gateway")
        ),
    ):
        with pytest.raises(AisquareError, match="'Gateway'"):
            route()
    assert services.rename(wiki, page, "PSP").title == "PSP"


def test_namesakes_in_two_folders_of_a_vault_stay_apart(wiki, run, home):
    for folder in "ab":
        (home / "vault" / folder).mkdir(parents=True)
        (home / "vault" / folder / "Note.md").write_text(folder)
    run("import", home / "vault")
    page = services.edit(wiki, wiki.find("a/Note"), EntryChanges(text="new"))
    edits.restore(wiki.actor, services.remove(wiki, page).entry)
    assert wiki.pages().count() == 2


def test_a_restored_revision_links_to_the_pages_that_it_meant(wiki, new):
    target = new("C# gateway")
    origin = new("Checkout", "[[C# gateway#Retries|it]] [[c-gateway]] `[[C# gateway]]` [[Later]]")
    later = new("Later")
    services.rename(wiki, services.rename(wiki, target, "Bridge"), "Payment Gateway")
    services.rename(wiki, later, "Sooner")
    new("Later", "A newcomer with the old title")
    assert edits.restore(wiki.actor, origin.entry, 1).text == (
        "[[Payment Gateway#Retries|it]] [[Payment Gateway]] `[[C# gateway]]` [[Sooner]]"
    )
    assert targets(origin) == ["Payment Gateway", "Payment Gateway", "Sooner"]


def test_a_restored_revision_keeps_an_alias_that_a_source_links_by(wiki, new):
    page = services.rename(wiki, new("A"), "B")
    source = new("Raw", "[[B]]", type="source")
    services.rename(wiki, page, "C")
    edits.restore(wiki.actor, page.entry, 1)
    assert targets(source) == ["A"]


def test_a_page_is_tied_to_its_sources(store, run):
    code = store.repo / "pay.py"
    code.write_text("def charge(): return 1\ndef refund(): return 2\n")
    assert run("new", "Pay", "--sources", "pay.py:charge")["tied_to"] == ["pay.py:charge"]
    assert run("edit", "Pay", "--sources", "./pay.py:refund,")["tied_to"] == ["pay.py:refund"]
    code.write_text("def charge(): return 1\n")
    assert run("show", "Pay")["freshness"] == "stale"
