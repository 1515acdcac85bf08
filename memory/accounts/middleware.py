"""The middleware that finds out who sent a request. /mcp does not pass through Django."""

from collections.abc import Callable

from django.contrib.auth import SESSION_KEY as USER_ID_KEY
from django.contrib.auth import logout
from django.contrib.sessions.backends.base import SessionBase
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from memory.access import audit, viewers
from memory.access.actors import Actor
from memory.access.viewers import Viewer
from memory.accounts import auditlog, auth, members, throttle
from memory.accounts.models import ApiKey
from memory.api import callers, errors
from memory.models import User
from memory.store import failures

# Where a browser's session holds the digest of the API key that logged it in.
SESSION_KEY = "aisquare_key"
Handler = Callable[[HttpRequest], HttpResponseBase]


class ViewerMiddleware:
    """Serves each request as its viewer, who is found by bearer key or by session cookie."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        surface, address = _surface(request), callers.address_of(request)
        try:
            viewer = _by_key(request) if surface == callers.SURFACE else by_cookie(request)
        except (throttle.TooManyFailures, *failures.STORE_ERRORS) as problem:
            return errors.respond(request, problem)
        with auditlog.serving(viewer, surface, address) as trail:
            response = self.get_response(request)
            is_refused = response.status_code == 403 and viewer != viewers.NOBODY
            if trail and is_refused and not trail.has_refusal:
                match = request.resolver_match
                audit.record(
                    Actor(), f"{request.method} /{match.route if match else ''}", allowed=False
                )
        return response

    def process_exception(self, request: HttpRequest, problem: Exception) -> HttpResponse | None:
        if not isinstance(problem, throttle.TooManyFailures):
            return None
        response = render(request, "site/problem.html", {"problem": problem.message}, status=429)
        response["Retry-After"] = problem.headers["Retry-After"]
        return response


def _surface(request: HttpRequest) -> str:
    first = request.path_info.split("/")[1]
    return first if first in (callers.SURFACE, "admin") else "web"


def _by_key(request: HttpRequest) -> Viewer | None:
    if key := auth.presented_key(request):
        return members.viewer_of(key.user, key)
    if token := auth.bearer(request):
        throttle.failed_key(token, callers.SURFACE, callers.address_of(request))
    return by_cookie(request)


def by_cookie(request: HttpRequest) -> Viewer | None:
    """Return the viewer of a browser's session. Log it out if its key no longer works."""
    if not isinstance(request.user, User):
        return viewers.NOBODY
    if (viewer := _in_session(request.user, request.session)) == viewers.NOBODY:
        logout(request)
    return viewer


def still_holds(session_key: str | None, viewer: Viewer) -> bool:
    """Return whether a browser is still logged in, with the rights that it had."""
    session = SessionStore(session_key)
    user = User.objects.filter(pk=viewer.user_id, is_active=True).first()
    return bool(user and USER_ID_KEY in session and _in_session(user, session) == viewer)


def _in_session(user: User, session: SessionBase) -> Viewer | None:
    digest = session.get(SESSION_KEY)
    key = ApiKey.objects.filter(digest=digest, user=user).first() if digest else None
    return viewers.NOBODY if digest and not key else members.viewer_of(user, key)
