"""The reader's time zone and current project, which surroundings.js keeps in cookies."""

from collections.abc import Callable
from functools import cache
from zoneinfo import available_timezones

from django.db.models import Q
from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.utils import timezone

from memory.core import text, timezones
from memory.models import Project

ZONE, PROJECT = "aisquare_zone", "aisquare_project"

_zone_names = cache(available_timezones)


class TimeZoneMiddleware:
    """Shows dates in the browser's time zone, or in this machine's until the browser has told."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        name = request.COOKIES.get(ZONE)
        with timezone.override(name if name and name in _zone_names() else timezones.local()):
            return self.get_response(request)


def project_id(request: HttpRequest) -> str:
    """Return the project that the address names, or else the last one shown, if it can be seen."""
    named = text.one_line(request.GET.get("project") or request.COOKIES.get(PROJECT, ""))
    if not named:
        return ""
    found = Project.objects.filter(Q(pk=named) | Q(name=named))
    return found.values_list("pk", flat=True).first() or ""


def query_with_project(request: HttpRequest) -> QueryDict:
    """Return the request's query, with the current project unless it makes its own choice."""
    query = request.GET.copy()
    query.setdefault("project", project_id(request))
    return query
