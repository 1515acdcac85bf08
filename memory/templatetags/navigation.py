"""The links in the bar at the top of every page."""

from typing import NamedTuple
from urllib.parse import urlencode

from django import template
from django.urls import reverse

from memory import discovery
from memory.web import surroundings

register = template.Library()


class NavLink(NamedTuple):
    label: str
    url: str
    namespace: str


@register.simple_tag
def nav_links() -> list[NavLink]:
    """Return a link for each app whose `urls` has `nav_link = (label, URL name)`."""
    declared = (urls.nav_link for urls in discovery.modules("urls") if hasattr(urls, "nav_link"))
    return [NavLink(label, reverse(name), name.partition(":")[0]) for label, name in declared]


@register.simple_tag(takes_context=True)
def start_page(context: template.RequestContext) -> str:
    """Return the first page of the app that is answering, or else that of the site."""
    namespace = getattr(context.request.resolver_match, "namespace", "")
    return next((link.url for link in nav_links() if link.namespace == namespace), "/")


@register.simple_tag(takes_context=True)
def project_query(context: template.RequestContext) -> str:
    """Return the query that keeps the bar's links in the project that is shown.

    The admin and the API page show no one project, and hand on the one that the reader came from.
    """
    chosen = getattr(context.get("project"), "pk", "")
    if not chosen and context.get("here") in ("admin", "api"):
        chosen = surroundings.project_id(context.request)
    return f"?{urlencode({'project': chosen})}" if chosen else ""
