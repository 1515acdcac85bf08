"""Chooses the nodes and links for the graph page: few enough to lay out at once, and to read."""

from typing import Any

from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Coalesce

from memory.core import limits
from memory.wiki import graph
from memory.wiki.lookup import Wiki
from memory.wiki.models import Link, Page
from memory.wiki.views.base import address

Json = dict[str, Any]


def of_hubs(wiki: Wiki) -> Json:
    """Return the graph of a whole small wiki, or of a large one's most linked pages."""
    ranked = wiki.pages().alias(degree=_links_by("origin") + _links_by("target"))
    return _drawing(wiki, list(ranked.order_by("-degree", "pk")[: limits.GRAPH_PAGES]))


def around(wiki: Wiki, page: Page, depth: int) -> Json:
    """Return the graph of the pages within `depth` links of one."""
    near = [stop["id"] for stop in graph.related(wiki, page, depth, limits.GRAPH_PAGES - 1)]
    pages = Page.objects.filter(entry__uid__in=near).order_by("pk")
    return _drawing(wiki, [page, *pages]) | {"centre": page.pk}


def _links_by(end: str) -> Coalesce:
    links = Link.objects.filter(**{end: OuterRef("pk")}).values(end)
    return Coalesce(Subquery(links.annotate(number=Count("pk")).values("number")), 0)


def _drawing(wiki: Wiki, pages: list[Page]) -> Json:
    keys = {page.pk for page in pages}
    rows = Link.objects.filter(origin__in=keys).values_list("origin_id", "target_id")
    pairs = {(min(a, b), max(a, b)) for a, b in rows if b in keys and a != b}
    nodes = [
        {"id": page.pk, "title": page.title, "type": page.type, "summary": page.summary}
        | {"url": address(wiki, "read", page), "around": address(wiki, "graph", page)}
        for page in pages
    ]
    return {"nodes": nodes, "links": sorted(pairs)}
