"""The URL patterns of the REST API, with our JSON errors for unknown routes and methods."""

from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path, re_path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from ninja.errors import AuthenticationError

from aisquare_site.server.api import ROOT
from aisquare_site.server.api.root import View, api
from memory.accounts.auth import BearerKey
from memory.api import errors
from memory.core.errors import AisquareError


@csrf_exempt
def no_route(request: HttpRequest) -> HttpResponse:
    if not BearerKey()(request):
        return errors.respond(request, AuthenticationError())
    fix = "Paths have no trailing slash, and " if request.path.endswith("/") else ""
    message = f"There is no such route. {fix}/{ROOT}docs lists the routes."
    return errors.respond(request, AisquareError("not_found", message))


def _with_our_errors(view: View) -> View:
    """Turn a 405 into our JSON error.

    Ninja sends it as plain text, before any exception handler.
    """

    @wraps(view)
    def wrapped(request: HttpRequest, **arguments: Any) -> HttpResponse:
        response = view(request, **arguments)
        if response.status_code == 405:
            allowed = ", ".join(sorted(response["Allow"].split(", ")))
            error = AisquareError("method_not_allowed", f"This route takes {allowed}.")
            response = errors.respond(request, error)
            response["Allow"] = allowed
        return response

    return wrapped


def _routes() -> Any:
    patterns, app_name, namespace = api.urls
    for pattern in patterns:
        assert isinstance(pattern, URLPattern)
        if pattern.name == "api-root":
            pattern.callback = no_route
        elif pattern.name in ("openapi-json", "openapi-view"):
            pattern.callback = csrf_exempt(_with_our_errors(require_safe(pattern.callback)))
        else:
            pattern.callback = _with_our_errors(pattern.callback)
    return patterns, app_name, namespace


urlpatterns = [path(ROOT, _routes()), re_path(r"^api(?:/|$)", no_route)]
