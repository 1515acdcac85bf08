"""Authenticates REST requests by their bearer key."""

from django.http import HttpRequest
from ninja.security import HttpBearer

from memory.access import rights
from memory.access.actors import Actor
from memory.accounts import keys
from memory.accounts.models import ApiKey
from memory.api.callers import SURFACE


class BearerKey(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> ApiKey | None:
        return presented_key(request)


def bearer(request: HttpRequest) -> str:
    """Return the bearer token of a request, or an empty string."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def presented_key(request: HttpRequest) -> ApiKey | None:
    """Return the request's valid key, if any.

    It is looked up once, so that the middleware and the route judge by the same row.
    """
    if "presented_key" not in vars(request):
        vars(request)["presented_key"] = keys.authenticate(bearer(request))
    key: ApiKey | None = vars(request)["presented_key"]
    return key


def key_of(request: HttpRequest) -> ApiKey:
    """Return the key of a request that has been authenticated."""
    key = presented_key(request)
    assert key
    return key


def person_of(request: HttpRequest, surface: str = SURFACE) -> Actor:
    """Return the person behind a personal key, for the routes that their own machine calls."""
    key = key_of(request)
    actor = key.user.actor(surface)
    if not key.personal:
        why = "It is for programs. Log in with a code from `aisquare access key issue --join-code`."
        rights.refuse(actor, "act as a person with this key", why)
    return actor
