"""Finding pages in the browser: by an odd title, by a backlink, or after their removal."""

from urllib.parse import quote

import pytest

from memory.wiki import services
from memory.wiki.views.base import address
from tests.memory.wiki.test_web import html, web  # noqa: F401

pytestmark = pytest.mark.usefixtures("web")


@pytest.fixture
def get(request):
    client = request.getfixturevalue("web")
    return lambda url, **query: client.get(url, query or None, follow=True).content.decode()


def test_a_title_is_an_address_whatever_signs_it_holds(new, get):
    first = new("C")
    titles = ["24/7", f"{first.pk}/2", "CI/CD", "/api/users", "history/2024", "C#", "a[0] | b?"]
    for page in [new(title) for title in titles]:
        assert f'<h1 dir="auto">{page.title}</h1>' in get(f"/wiki/{quote(page.title)}")
    assert '<h1 dir="auto">C</h1>' in get(f"/wiki/{first.pk}/an-older-slug")


@pytest.mark.parametrize("title", ["C# basics", "C#", "C #12"])
def test_a_sign_in_a_title_does_not_lead_to_a_heading_of_another_page(wiki, new, title):
    new("C")
    linking = new("Languages", f"[[{title}]]")
    assert 'class="wanted"' in html(wiki, f"[[{title}]]") and not linking.links.get().target
    page = new(title)
    assert address(wiki, "read", page) in html(wiki, f"[[{title}]]")
    assert linking.links.get().target == page


@pytest.mark.parametrize("title", ["Arrays [a]", "Either | or", "#hashes"])
def test_a_link_shows_a_title_that_it_cannot_hold(wiki, new, title):
    page, linking = new("Gateway"), new("Checkout", "[[Gateway]] and [[Gateway|it]]")
    services.rename(wiki, page, title)
    shown = html(wiki, services.current(linking, None).entry.text)
    assert f">{title}</a> and " in shown and ">it</a>" in shown


def test_a_removed_page_is_found_from_the_list_and_from_a_search(wiki, new, get):
    page = services.remove(wiki, new("Payment Gateway"))
    at = address(wiki, "read", page)
    assert "1 removed page" in get("/wiki/") and at not in get("/wiki/")
    assert at in get("/wiki/", removed=1) and at in get("/wiki/", q="gateway")


def test_a_page_that_links_in_several_ways_is_one_backlink(wiki, new, get):
    page = new("Gateway", "## Retries")
    origin = new("Checkout", "[[Gateway]] [[gateway]] [[Gateway#Retries]] ![[Gateway]]")
    services.link(wiki, origin, "Gateway", "part-of")
    shown = get(address(wiki, "read", page))
    assert shown.count(address(wiki, "read", origin)) == 1 and "embeds, part-of" in shown
    assert 'Linked from <span class="count">1<' in shown


def test_a_local_page_is_marked_private(wiki, new, get):
    assert ">private<" not in get(address(wiki, "read", new("Shared"))) + get("/wiki/")
    page = new("Mine", local=True)
    assert ">private<" in get(address(wiki, "read", page)) and ">private<" in get("/wiki/")


def test_a_typed_link_is_removed_whatever_became_of_its_target(wiki, new, request):
    page, gone, _ = new("Checkout"), new("Old plan"), new("Gateway")
    links = [services.link(wiki, page, name) for name in ("Old plan", "Unwritten", "Gateway")]
    services.remove(wiki, gone)
    client = request.getfixturevalue("web")
    assert 'class="dangling"' in client.get(address(wiki, "read", page)).content.decode()
    for number, link in enumerate(links, 1):
        shown = client.get(address(wiki, "read", page)).content.decode()
        assert f'name="link" value="{link.pk}"' in shown
        client.post(address(wiki, "unlink", page), {"link": link.pk})
        assert set(page.links.all()) == set(links[number:])
