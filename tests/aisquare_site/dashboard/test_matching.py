"""One matching for every kind of record."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memory.search import sources
from memory.search.matching import Query
from tests.aisquare_site.dashboard import past
from tests.inprocess import InProcess

TITLES = ["Fix the login redirect", "Überweisung prüfen", "deployKey für C++", "支付网关超时"]
KINDS = ["entries", "pages", "tasks", "sessions", "commits"]


def found(desk, typed, **options):
    _, hits = sources.search(desk.ctx(), typed, **options)
    return {one.source.name: [r.title or r.excerpt for r in one.results(one.keys)] for one in hits}


def test_every_kind_of_record_is_matched_alike(desk):
    for number, title in enumerate(TITLES):
        desk.remember(title)
        desk.remember(f"Body {number}", kind="page", title=title)
        desk.add_task(title)
        past.session(desk.project.pk, f"s{number}", ("user", title), ("agent", "Done"))
        past.commit(desk.project.pk, f"{number}" * 40, title)
    asked = {
        0: ["fix login", "LOGIN fixes", "redir", "how do we fix the login?", '"login" (*'],
        1: ["überweisung", "UBERWEISUNG", "u\u0308berweisung pru", "prufen"],
        2: ["deploy key", "c++", "deploying"],
        3: ["网关", "超时"],
    }
    for number, queries in asked.items():
        for typed in queries:
            assert found(desk, typed) == {kind: [TITLES[number]] for kind in KINDS}, typed
    for typed in ("zebra", "ogin", "%", "", "\0"):
        assert found(desk, typed) == {kind: [] for kind in KINDS}, typed


def test_a_path_or_a_version_is_matched_whole_if_anything_has_it(desk):
    exact, apart = "Pin v1.2.3 in app/SRC/pay.py", "Pay for 3.2.1 in src, a py file"
    for number, said in enumerate([exact, apart]):
        desk.remember(said)
        desk.remember(f"Body {'ab'[number]}", kind="page", title=said)
        desk.add_task(said)
        past.session(desk.project.pk, f"s{number}", ("user", said), ("agent", "Done"))
        past.commit(desk.project.pk, f"{number}" * 40, said)
    for typed in ("1.2.3", "./src/pay.py", "src/pa", "is 1.2.3 in `pay.py`?"):
        assert found(desk, typed) == {kind: [exact] for kind in KINDS}, typed
    assert all(len(titles) == 2 for titles in found(desk, "2.1.3").values())
    for address in ("/memory/search", "/board/search", "/wiki/"):
        assert "These hold its parts" in desk.get(address, q="2.1.3").text
        assert "Nothing holds" not in desk.get(address, q="1.2.3").text
    assert "1.2.3" in Query("1.2.3").excerpt("Step 1 " + "word " * 100 + "1.2.3")
    InProcess(desk.world).run("wiki", "new", "Ledger", "--body", "Sums", "--prop", "since=1.2.3")
    assert "Ledger" in found(desk, "1.2.3")["pages"]


def test_a_word_is_found_at_every_letter_while_it_is_typed(desk):
    words = ["configuration", "settings", "running", "deployment", "visibility", "login"]
    title = " ".join(words)
    for number, said in enumerate([title, "Set the log to run"]):
        desk.remember(said)
        desk.remember(f"Body {number}", kind="page", title=said)
        desk.add_task(said)
        past.session(desk.project.pk, f"s{number}", ("user", said), ("agent", "Done"))
        past.commit(desk.project.pk, f"{number}" * 40, said)
    for typed in (word[:end] for word in words for end in range(4, len(word))):
        assert all(title in titles for titles in found(desk, typed).values()), typed
    for typed in ("login", "settin", "runn configurat"):
        assert found(desk, typed) == {kind: [title] for kind in KINDS}, typed


def test_no_page_says_that_nothing_holds_a_symbol(desk):
    desk.remember("Ship it 🚀", kind="page", title="Launch")
    for address in ("/memory/search", "/board/search", "/wiki/"):
        assert "Symbols alone are not searched" in desk.get(address, q="🚀").text


def test_some_of_the_words_are_enough_only_if_nothing_holds_them_all(desk):
    desk.remember("The login is slow")
    desk.add_task("Fix the cart")
    query, _ = sources.search(desk.ctx(), "fix login")
    assert not query.needs_all and found(desk, "fix login")["entries"] == ["The login is slow"]
    desk.add_task("Login", detail="Fix it")
    assert found(desk, "fix login") == {kind: [] for kind in KINDS} | {"tasks": ["Login"]}


def test_a_title_comes_before_any_number_of_mentions(desk):
    desk.remember("Cards are charged here. " * 200, kind="page", title="Payment Gateway")
    for number in range(3):
        desk.remember(f"Gateway, gateway {number}", kind="page", title=f"Note {number}")
    assert found(desk, "gateway")["pages"][0] == "Payment Gateway"
    listed = desk.get("/wiki/", q="gateway").text
    assert "All 4" in listed and listed.index("Payment Gateway") < listed.index("Note")


def test_ids_hashes_and_dates(desk):
    entry, task = desk.remember("Prices are in cents"), desk.add_task("Wire auth")
    past.commit(desk.project.pk, "3f9a1c2e" + "0" * 32, "Round prices", days=10)
    assert found(desk, entry.short_id)["entries"] == ["Prices are in cents"]
    assert found(desk, task.uid)["tasks"] == ["Wire auth"]
    assert found(desk, "3f9a1c2")["commits"] == ["Round prices"]
    recent = found(desk, "prices", since=timezone.now() - timedelta(7))
    assert recent["entries"] and not recent["commits"]


def test_the_board_counts_what_it_does_not_show(desk):
    for number in range(8):
        desk.add_task(f"Fix the login redirect {number}")
    InProcess(desk.world).json("remember", "Logins are fixed by Ops")
    said = desk.get("/board/search", q="fix login").text
    assert "Tasks 8" in said and "All 8 tasks" in said and "Entries 1" in said


@pytest.mark.parametrize("before", [0, 10, 100, 1_000])
def test_an_excerpt_holds_the_match(before):
    said = Query("gateways").excerpt("word " * before + "the Gateway " + "more " * 100)
    assert "the Gateway" in said and len(said) < 250
