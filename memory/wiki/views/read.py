"""The views that show pages, their history, the graph and the lint findings."""

from collections import Counter
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.http import require_safe

from memory.admin import diffs
from memory.core import limits
from memory.core.errors import AisquareError
from memory.entries import overruled
from memory.projects import freshness
from memory.projects.scope import Scope
from memory.search import sources
from memory.search.matching import Query
from memory.web.forms import query_param
from memory.wiki import lint
from memory.wiki.lookup import Wiki
from memory.wiki.models import LinkType, Page
from memory.wiki.searches import PageSource
from memory.wiki.views import diagram, renderer
from memory.wiki.views.base import address, in_wiki, page_at, show

PAGE_SIZE = 100
REVISIONS_LISTED = 20
DEPTHS = (1, 2, 3)
# Large columns that a list of pages does not show.
LARGE_COLUMNS = ("statements", "front_matter", "entry__text")


@require_safe
@in_wiki
def index(request: HttpRequest, wiki: Wiki) -> HttpResponse:
    removed = Page.objects.filter(scope__in=wiki.scopes, live=False)
    if "removed" in request.GET:
        newest = (
            removed.select_related("entry")
            .defer(*LARGE_COLUMNS)
            .order_by("-entry__updated_at", "pk")
        )
        listed = Paginator(newest, PAGE_SIZE).get_page(request.GET.get("page"))
        return show(request, wiki, "removed", part=listed)
    asked = {name: query_param(request, name) for name in ("q", "type", "tag", "order")}
    tags = [asked["tag"]] if asked["tag"] else []
    among = wiki.pages(asked["type"], tags)
    types = dict(wiki.pages().values_list("type").annotate(Count("pk")).order_by("type"))
    context: dict[str, object] = {"total": sum(types.values()), "removed": removed.count()}
    ordered = among.order_by("slug" if asked["order"] == "title" else "-entry__updated_at", "pk")
    keys: Any = ordered.values_list("pk", flat=True)
    if asked["q"]:
        query, found = _found(wiki, asked["q"], tags)
        counts, wanted = Counter(found.values()), set(keys)
        keys, types = [key for key in found if key in wanted], {t: counts[t] for t in types}
        context |= {"found": len(found), "query": query}
        context["removed_found"] = removed.filter(title__icontains=asked["q"]).defer(
            *LARGE_COLUMNS[:2]
        )[:5]
    part = Paginator(keys, PAGE_SIZE).get_page(request.GET.get("page"))
    rows = among.select_related("entry").defer(*LARGE_COLUMNS).in_bulk(list(part))
    pages = [rows[key] for key in part if key in rows]
    freshness.look([page.entry for page in pages], wiki.place)
    is_new = asked["q"] and not wiki.called(asked["q"]).pages
    context |= {"part": part, "pages": pages, "types": list(types.items()), "is_new": is_new}
    return show(request, wiki, "index", **context, **asked)


def _found(wiki: Wiki, typed: str, tags: list[str]) -> tuple[Query, dict[int, str]]:
    """Return the query, and the type of each page that it finds, best first."""
    query, (hits,) = sources.search(Scope(wiki.actor, wiki.place), typed, among=[PageSource])
    types = dict(wiki.pages(tags=tags).values_list("pk", "type"))
    return query, {key: types[key] for key in hits.keys if key in types}


@require_safe
@in_wiki
def read(request: HttpRequest, wiki: Wiki, key: int, slug: str) -> HttpResponse:
    page = page_at(wiki, key)
    freshness.look([page.entry], wiki.place)
    outbound = page.links.filter(written=False).select_related("target")
    context = {
        "body": renderer.rendered(wiki, page, page.entry.text),
        "backlinks": _backlinks(wiki, page, request.GET.get("page")),
        "links": outbound.order_by("type", "name")[:PAGE_SIZE],
    }
    return show(request, wiki, "read", page=page, clash=_clash(page), **context)


def _backlinks(wiki: Wiki, page: Page, number: str | None) -> Any:
    """Return one page of the pages that link here, each once, with the types of its links."""
    inbound = wiki.links().filter(target=page).exclude(origin=page)
    origins = wiki.pages().filter(pk__in=inbound.values("origin_id")).defer(*LARGE_COLUMNS[:2])
    part: Any = Paginator(origins.order_by("slug", "pk"), PAGE_SIZE).get_page(number)
    typed = inbound.filter(origin__in=[one.pk for one in part]).exclude(type=LinkType.REFERENCES)
    types = sorted(set(typed.values_list("origin_id", "type")))
    part.object_list = [(one, [name for key, name in types if key == one.pk]) for one in part]
    return part


def _clash(page: Page) -> diffs.RevisionDiff | None:
    lost = overruled.lost_version(page.entry)
    return diffs.between(overruled.winning_version(lost), lost) if lost else None


@require_safe
@in_wiki
def by_name(request: HttpRequest, wiki: Wiki, name: str) -> HttpResponse:
    """Redirect a typed URL to its page, or to a search if the name fits no single page."""
    try:
        return HttpResponseRedirect(address(wiki, "read", wiki.find(name, removed=True)))
    except AisquareError:
        return HttpResponseRedirect(address(wiki, "index", q=name[: limits.TITLE_CHARS]))


@require_safe
@in_wiki
def history(request: HttpRequest, wiki: Wiki, key: int) -> HttpResponse:
    page = page_at(wiki, key)
    revisions = page.entry.revisions.order_by("-number")
    part = Paginator(revisions, REVISIONS_LISTED).get_page(request.GET.get("page"))
    differences = diffs.of_each(list(part))
    return show(request, wiki, "history", page=page, part=part, differences=differences)


@require_safe
@in_wiki
def graph(request: HttpRequest, wiki: Wiki, key: int | None = None) -> HttpResponse:
    page = None if key is None else page_at(wiki, key)
    depth = next((one for one in DEPTHS if str(one) == request.GET.get("depth")), DEPTHS[0])
    drawn = diagram.around(wiki, page, depth) if page else diagram.of_hubs(wiki)
    context = {
        "total": wiki.pages().count(),
        "types": sorted({node["type"] for node in drawn["nodes"]}),
        "is_full": len(drawn["nodes"]) == limits.GRAPH_PAGES,
    }
    return show(
        request, wiki, "graph", page=page, drawing=drawn, depth=depth, depths=DEPTHS, **context
    )


@require_safe
@in_wiki
def findings(request: HttpRequest, wiki: Wiki) -> HttpResponse:
    found, rule = lint.check(wiki), query_param(request, "rule")
    counts = Counter(one.kind for one in found).items()
    kept = [one for one in found if rule in ("", one.kind)]
    part = Paginator(kept, PAGE_SIZE).get_page(request.GET.get("page"))
    return show(request, wiki, "lint", part=part, counts=counts, rule=rule, total=len(found))
