"""Helpers for the wiki's views: the decorator, URLs, lookup and rendering."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse

from memory.core.errors import AisquareError
from memory.projects.scope import Scope
from memory.web import projects
from memory.web.decorators import View, project_view
from memory.wiki.lookup import Wiki
from memory.wiki.models import Page
from memory.wiki.selectors import PageCard


def in_wiki(view: Callable[..., HttpResponse]) -> View:
    """Call the view with the wiki of the request's project, after the login check."""

    @wraps(view)
    def opened(request: HttpRequest, here: Scope, **parts: str) -> HttpResponseBase:
        wiki = Wiki(here.actor, here.place)
        if "key" in parts and (page := _titled_as_path(request, wiki, parts)):
            return HttpResponseRedirect(address(wiki, "read", page))
        return view(request, wiki, **parts)

    return project_view(opened)


def _titled_as_path(request: HttpRequest, wiki: Wiki, parts: dict[str, Any]) -> Page | None:
    """Return the page whose title, such as "24/7", only looks like the address of another."""
    meant = wiki.called(request.path.removeprefix(reverse("wiki:index")))
    if request.method != "GET" or not meant.pages:
        return None
    with suppress(AisquareError):
        addressed = page_at(wiki, parts["key"])
        if parts.get("slug") in (None, addressed.slug):
            return None
    return meant.pages[0]


def address(wiki: Wiki, view: str, page: Page | PageCard | None = None, **query: object) -> str:
    """Return the URL of one of the wiki's views, for the same project."""
    parts = [] if page is None else [page.pk, page.slug] if view == "read" else [page.pk]
    given = {name: value for name, value in query.items() if value}
    return (
        f"{reverse(f'wiki:{view}', args=parts)}?"
        f"{urlencode({'project': wiki.place.project.pk} | given)}"
    )


def page_at(wiki: Wiki, key: int) -> Page:
    """Return a page by its key. Removed pages are found too, so that they can be restored."""
    pages = Page.objects.filter(scope__in=wiki.scopes).select_related("entry")
    found = pages.filter(pk=key).first() if key.bit_length() < 64 else None
    if found is None:
        message = f"The wiki of {wiki.place.project.name} has no such page. It may be another's."
        raise AisquareError("not_found", message)
    return found


def show(
    request: HttpRequest, wiki: Wiki, template: str, status: int = 200, /, **context: object
) -> HttpResponse:
    """Render one of the wiki's templates."""
    context |= {"wiki": wiki, "project": wiki.place.project, "projects": projects.choices()}
    return render(request, f"wiki/{template}.html", context, status=status)
