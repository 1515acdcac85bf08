"""The wiki's views, in this process. tests/bus/web/test_wiki.py has them in a browser."""

import json
import re
from html import unescape

import pytest
from django.test import Client

from memory.core import limits
from memory.entries.edits import EntryChanges
from memory.models import Entry, User
from memory.projects import places
from memory.wiki import services
from memory.wiki.models import Page
from memory.wiki.views import renderer
from memory.wiki.views.base import address


@pytest.fixture
def web(wiki):
    places.register(wiki.place)
    client = Client(headers={"Host": "127.0.0.1"})
    client.force_login(User.objects.get())
    return client


def seen(web, wiki, page, view="edit"):
    """The version that the page's forms carry now."""
    return seen_in(web.get(address(wiki, view, page)))


def seen_in(reply):
    return {"seen": unescape(re.search('name="seen" value="([^"]+)"', reply.text)[1])}


def html(wiki, body):
    return renderer.rendered(wiki, Page(), body).html


@pytest.mark.parametrize(
    "body",
    [
        "<script>a</script> <img src=x onerror=a>",
        "[a](javascript:alert(1)) [b](data:image/png;base64,AA) [c](//h.test/a.md) <vscode://x>",
        "[a][r]\n\n[r]: JaVa&#x53;cript:alert(1)",
        '[[x" onclick="a|<b>]] [a](/admin/logout/)',
        "![a](https://h.test/a.png) [![b](https://h.test/b.png)](https://h.test)",
        '| a |\n|--:|\n| b |\n\n```"><b>\nx\n```\n# "><b>',
    ],
)
def test_a_page_runs_and_loads_nothing(wiki, body):
    for tag, attributes in re.findall(r"<(\w+)([^>]*)>", html(wiki, body)):
        given = dict(re.findall(r'(\S+?)="([^"]*)"', attributes))
        assert tag not in ("script", "img", "b")
        assert set(given) <= {"href", "class", "dir", "id", "rel", "title"}
        assert given.get("href", "#").startswith(("#", "/wiki/", "https://"))


def test_links_lead_to_pages_headings_and_the_editor_but_not_from_code(wiki, new):
    at = address(wiki, "read", new("Gateway", "## Retries"))
    shown = html(wiki, "| a |\n|-|\n| [[gateway#Retries\\|how]] |\n\n`[[Code]]` [x](Gateway.md)")
    assert f'<a href="{at}#h-retries">how</a>' in shown and f'<a href="{at}">x</a>' in shown
    assert "<code>[[Code]]</code>" in shown
    assert 'title=C%23+basics" class="wanted"' in html(wiki, "[^1]: [[C# basics]]")


def test_nothing_of_a_very_long_page_is_left_out(wiki):
    shown = html(wiki, "a" * (limits.RENDERED_CHARS - 5) + "\n# <The end>")
    assert shown.endswith('<pre class="verbatim"># &lt;The end&gt;</pre>')


def test_a_tangle_of_brackets_is_shown_as_it_is(wiki, monkeypatch):
    monkeypatch.setattr(renderer, "MAX_STEPS", 1_000)
    assert html(wiki, "![" * 500) == f'<pre class="verbatim">{"![" * 500}</pre>'


def test_a_save_that_is_overtaken_comes_back_with_both_changes(web, wiki, new):
    page = new("Port", "It is 80.\nOn db1.", tags=["old"])
    drawn = seen(web, wiki, page)
    services.edit(wiki, page, EntryChanges(text="It is 81.\nOn db1.", add_tags=["theirs"]))
    typed = {"title": "Port", "type": "concept", "tags": "mine", "text": "It is 80.\r\nOn db2."}
    reply = web.post(address(wiki, "edit", page), typed | drawn)
    assert "It is 81.\nOn db2.</textarea>" in reply.text and 'value="theirs, mine"' in reply.text


@pytest.mark.parametrize(("choice", "port"), [({}, 82), ({"take": ""}, 81)])
def test_a_clash_is_shown_on_the_page_until_a_person_settles_it(web, wiki, new, choice, port):
    page = new("Port", "It is 80.")
    for number in (81, 82):
        services.edit(wiki, page, EntryChanges(text=f"It is {number}."))
    page.entry.revisions.filter(number=2).update(action="overruled", author="ana")
    Entry.objects.filter(pk=page.pk).update(clashed=True, needs_review=True)
    services.edit(wiki, page, EntryChanges(text="It is 82.\n\nA later line."))
    assert "<del>82.</del><ins>81.</ins>" in web.get(address(wiki, "read", page)).text
    settled = web.post(address(wiki, "settle", page), choice, follow=True).text
    assert f"It is {port}." in settled and "changed the same part" not in settled
    assert "A later line." in settled


def test_a_save_that_is_overtaken_keeps_both_texts(web, wiki, new):
    page = new("Port", "It is 80.", aliases=["One, two"])
    drawn = seen(web, wiki, page)
    services.edit(wiki, page, EntryChanges(text="It is 81.", tags=["infra"]))
    typed = {"title": "Port", "type": "concept", "aliases": "One, two", "text": "It is 82."}
    reply = web.post(address(wiki, "edit", page), typed | drawn)
    assert reply.status_code == 409 and "<del>80.</del><ins>81.</ins>" in reply.text
    assert wiki.find("Port").entry.text == "It is 81."
    assert "It is 82.</textarea>" in reply.text
    again = typed | seen_in(reply) | dict(re.findall(r'name="(tags)" value="(.*?)"', reply.text))
    assert web.post(address(wiki, "edit", page), again).status_code == 302
    page = wiki.find("Port")
    assert (page.entry.text, page.entry.tags, page.aliases) == (
        "It is 82.",
        ["infra"],
        ["One, two"],
    )


@pytest.mark.parametrize("mine", ["Old\ntext", "Old\nwords"])
def test_a_text_too_long_to_carry_is_still_not_overwritten(web, wiki, new, monkeypatch, mine):
    monkeypatch.setattr("memory.web.forms.MERGED_CHARS", 5)
    page = new("Port", "Old\ntext")
    typed = seen(web, wiki, page) | {"title": "Port", "type": "concept", "text": mine}
    assert "Old" not in typed["seen"]
    services.edit(wiki, page, EntryChanges(text="New\ntext"))
    reply = web.post(address(wiki, "edit", page), typed)
    is_clash = mine != "Old\ntext"
    assert reply.status_code == 409 and ("the same part" in reply.text) == is_clash
    assert (mine if is_clash else "New\ntext") + "</textarea>" in reply.text


def test_a_refused_save_gives_back_what_was_typed(web, wiki, new):
    new("Taken", "Theirs")
    reply = web.post(address(wiki, "new"), {"title": "taken", "type": "entity", "text": "Mine"})
    assert reply.status_code == 422 and "There is a page called" in reply.text
    assert "Mine</textarea>" in reply.text


def test_a_page_is_removed_and_an_old_revision_restored(web, wiki, new):
    page = new("Port", "It is 80.")
    drawn = seen(web, wiki, page, "read")
    services.edit(wiki, page, EntryChanges(text="It is 81."))
    assert "<del>80.</del><ins>81.</ins>" in web.get(address(wiki, "history", page)).text
    back = {"Referer": address(wiki, "read", page)}
    late = web.post(address(wiki, "remove", page), drawn, headers=back, follow=True)
    assert "was changed meanwhile (text)" in late.text and wiki.pages().exists()
    gone = web.post(address(wiki, "remove", page), seen_in(late), follow=True)
    assert "This page is removed" in gone.text
    assert "no pages yet" in web.get(address(wiki, "index")).text
    web.post(address(wiki, "restore", page), {"revision": 1})
    assert wiki.find("Port").entry.text == "It is 80."


def test_search_lint_and_a_typed_address_find_their_pages(web, wiki, new):
    page, _ = new("Gateway", "Retries charges. [[Ledger]]", tags=["pay"]), new("Basket", "Charges")
    found = web.get(address(wiki, "index", q="charge", tag="pay")).text
    assert "Gateway" in found and "Basket" not in found
    assert "[[Ledger]]" in web.get(address(wiki, "lint", rule="wanted")).text
    assert web.get("/wiki/gateway").url == address(wiki, "read", page)


def test_the_graph_draws_a_bounded_part(web, wiki, new, monkeypatch):
    monkeypatch.setattr(limits, "GRAPH_PAGES", 3)
    lone, first = new("Lone"), new("A", "[[Hub]]")
    for title, body in {"B": "[[Hub]] [[C]]", "C": "[[Hub]]", "Hub": ""}.items():
        new(title, body)

    def drawn(page=None, **query):
        text = web.get(address(wiki, "graph", page, **query)).text
        drawing = json.loads(re.search('id="drawing"[^>]*>(.*?)</script>', text)[1])
        return [node["title"] for node in drawing["nodes"]], len(drawing["links"])

    assert drawn() == (["Hub", "B", "C"], 3)
    assert drawn(lone) == (["Lone"], 0)
    assert drawn(first) == (["A", "Hub"], 1)
    assert drawn(first, depth=2) == (["A", "B", "Hub"], 2)


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("?type=nope", 400),
        ("?q=%00%22&page=-1&tag=%00&order=x", 200),
        (f"{'9' * 30}/x", 404),
        ("edit/0", 404),
        ("graph?depth=x", 200),
        ("no/such%00page", 302),
        ("remove/1", 405),
    ],
)
def test_a_bad_address_is_explained(web, path, status):
    assert web.get(f"/wiki/{path}").status_code == status


def test_the_wiki_needs_a_login_and_its_writes_a_token(wiki, new):
    page = new("Private")
    stranger = Client(enforce_csrf_checks=True, headers={"Host": "127.0.0.1"})
    for view in ("read", "edit", "history", "graph"):
        assert stranger.get(address(wiki, view, page)).url.startswith("/admin/login/")
    stranger.force_login(User.objects.get())
    assert stranger.post(address(wiki, "remove", page)).status_code == 403
