"""Builds the NinjaAPI from the routers of the installed apps."""

import json
import re
from collections.abc import Callable
from functools import wraps
from typing import Any

import webencodings
from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.openapi.schema import OpenAPISchema
from ninja.operation import Operation
from ninja.parser import Parser

from aisquare_site import __version__
from aisquare_site.server.api import openapi
from memory import discovery
from memory.accounts.auth import BearerKey
from memory.api import errors, permissions
from memory.core import text
from memory.core.errors import AisquareError

View = Callable[..., HttpResponse]

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_ANY_SURROGATE = re.compile("[\ud800-\udfff]|\\\\u[dD]")
PARAMETERS_OF_WRITES = {"project", "session"}


class RestApi(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__

    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        description = super().get_openapi_schema(**options)
        openapi.complete(description)
        return description


class SiteSwagger(Swagger):
    """Swagger UI, under the site's bar."""

    template = "site/api.html"


class TolerantJson(Parser):
    """A JSON parser that drops lone surrogates.

    JavaScript can cut a string between the halves of a character, and pydantic refuses such text.
    """

    def parse_body(self, request: HttpRequest) -> Any:
        if not request.body.strip():
            return None
        whole = webencodings.decode(request.body, "utf-8", "surrogatepass")[0]
        parsed = json.loads(whole)
        return _without_lone_surrogates(parsed) if _ANY_SURROGATE.search(whole) else parsed


def _without_lone_surrogates(value: Any) -> Any:
    if isinstance(value, dict):
        return dict(map(_without_lone_surrogates, value.items()))
    if isinstance(value, list | tuple):
        return [_without_lone_surrogates(item) for item in value]
    return _LONE_SURROGATE.sub("", value) if isinstance(value, str) else value


def key_or_login(view: View) -> View:
    """Open the API's docs to a key or a logged-in browser.

    The routes themselves take no cookie, and so need no CSRF check.
    """

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if request.user.is_authenticated or BearerKey()(request):
            return view(request, **arguments)
        message = "Log this browser in with `aisquare open`, or send `Authorization: Bearer KEY`."
        return errors.respond(request, AisquareError("unauthorized", message))

    return guarded


def _refusing_stray_parameters(view: Callable[..., Any]) -> Callable[..., Any]:
    """Refuse unknown query parameters on a write.

    A misspelt `?project=` would otherwise write to the wrong project.
    """

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> Any:
        if request.method != "GET" and (stray := set(request.GET) - PARAMETERS_OF_WRITES):
            name = text.shorten(text.one_line(min(stray)), 100)
            message = f"A write takes only ?project= and ?session=. Put {name!r} in the JSON body."
            raise AisquareError("invalid_value", message, name)
        return view(request, **arguments)

    return guarded


api = RestApi(
    title="aisquare",
    version=__version__,
    description=openapi.INTRODUCTION,
    urls_namespace="api",
    auth=BearerKey(),
    parser=TolerantJson(),
    # Swagger's validator is a hosted service.
    docs=SiteSwagger({"validatorUrl": None, "defaultModelsExpandDepth": 0}),
    docs_decorator=key_or_login,
)
api.add_decorator(_refusing_stray_parameters)
api.add_decorator(permissions.guarded)
for module in discovery.modules("api"):
    api.add_router("", module.router)
# Ninja has handlers of its own for these, with another shape.
for kind in (Exception, Http404, HttpError, AuthenticationError, ValidationError):
    api.add_exception_handler(kind, errors.respond)
