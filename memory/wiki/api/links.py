"""The REST routes for links, the graph, the index and lint."""

from collections import Counter
from typing import Any

from django.http import HttpRequest
from ninja import Query
from ninja.pagination import paginate

from memory.access.roles import Capability
from memory.api.base import LONGEST_PAGE, Json, Limit, Pagination
from memory.api.permissions import GuardedRouter
from memory.core import intake
from memory.wiki import graph, lint, schemas, selectors, serializers, services
from memory.wiki.api.callers import wiki_of
from memory.wiki.models import LinkType

router = GuardedRouter(tags=["wiki"], writes=Capability.WRITE)


@router.get("pages/{id}/links", response=list[serializers.LinkOut])
@paginate(Pagination)
def list_links(request: HttpRequest, id: str) -> Any:
    wiki = wiki_of(request)
    return selectors.links_of(wiki, wiki.find(id))


@router.post("pages/{id}/links", response=serializers.AddedLinkOut)
def add_link(request: HttpRequest, id: str, body: schemas.LinkIn) -> serializers.AddedLinkOut:
    """A typed link that is not in the text. By default it is `relates`."""
    wiki = wiki_of(request, body)
    page = wiki.find(id)
    link = services.link(wiki, page, body.to, body.type or LinkType.RELATES)
    return serializers.added_link(link)


@router.post("pages/{id}/unlink", response=serializers.UnlinkedOut)
def remove_link(request: HttpRequest, id: str, body: schemas.LinkIn) -> Json:
    """A link in the text goes when the text is edited."""
    wiki = wiki_of(request, body)
    return {"unlinked": services.unlink(wiki, wiki.find(id), body.to, body.type)}


@router.get("pages/{id}/backlinks", response=list[serializers.BacklinkOut])
@paginate(Pagination)
def list_backlinks(request: HttpRequest, id: str) -> Any:
    wiki = wiki_of(request)
    return selectors.backlinks_of(wiki, wiki.find(id, removed=True))


@router.get("pages/{id}/related", response=list[serializers.NeighbourOut])
@paginate(Pagination)
def list_related(
    request: HttpRequest, id: str, depth: Limit = 1, type: serializers.LinkType | None = None
) -> Any:
    """The nearest 1,000 pages within `depth` links, either way."""
    wiki = wiki_of(request)
    return graph.related(wiki, wiki.find(id), depth, LONGEST_PAGE, type)


@router.get("pages/{id}/path", response=list[serializers.ReachedPageOut])
@paginate(Pagination)
def find_path(request: HttpRequest, id: str, to: str) -> Any:
    """A shortest chain of links, with both ends. It is empty if none joins them."""
    wiki = wiki_of(request)
    return graph.path(wiki, wiki.find(id), wiki.find(to))


@router.get("wiki/graph", response=serializers.GraphOut)
def get_graph(request: HttpRequest, limit: Limit = 10, full: bool = False) -> serializers.GraphOut:
    """Counts, the first `limit` hubs, and the orphans."""
    return graph.overview(wiki_of(request), limit, whole=full)


@router.get("wiki/index", response=serializers.PageIndexOut)
def get_index(
    request: HttpRequest,
    budget: schemas.Count | None = None,
    type: serializers.PageType | None = None,
) -> serializers.PageIndexOut:
    """A line for each page. To fit `budget` tokens, sources are dropped, then large pages."""
    return selectors.index(wiki_of(request).pages(type), budget).as_dict()


@router.get("wiki/lint", response=lint.LintReportOut)
def lint_wiki(request: HttpRequest, filters: Query[schemas.LintFilters]) -> lint.LintReportOut:
    """What needs mending, the most misleading first."""
    rules = [intake.choice(rule, "rule", lint.RULES) for rule in filters.rule or lint.RULES]
    found = [one for one in lint.check(wiki_of(request)) if one.kind in rules]
    shown = found[filters.offset : filters.offset + filters.limit]
    return {"findings": [one.as_json() for one in shown], "counts": Counter(f.kind for f in found)}
