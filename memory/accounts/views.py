"""The view that a login link leads to."""

import socket

from django.conf import settings
from django.contrib import admin, auth
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.request import split_domain_port
from django.shortcuts import render
from django.utils.crypto import salted_hmac
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from memory.accounts import loginlinks, middleware, throttle
from memory.api import callers

SHARED_NAMES = ("127.0.0.1", "localhost", "[::1]")


@never_cache
@require_GET
def by_link(request: HttpRequest) -> HttpResponse:
    """Log the browser in with the link's code, and send it on to the page that it asked for."""
    code = request.GET.get("code", "")
    if host := _private_host(request, code):
        # A cookie from an earlier login under the shared name must not outlive this one.
        auth.logout(request)
        return HttpResponseRedirect(f"http://{host}{request.get_full_path()}")
    if link := loginlinks.redeem(code):
        request.session.clear_expired()
        auth.login(request, link.user)
        request.session[middleware.SESSION_KEY] = link.key.digest if link.key else ""
    if not request.user.is_authenticated:
        throttle.failed("login link", "web", callers.address_of(request))
        context = admin.site.each_context(request) | {
            "title": "This link no longer works",
            "minutes": loginlinks.LIFETIME_MIN,
        }
        return render(request, "server/spent_link.html", context, status=403)
    page = request.GET.get("next", "")
    is_ours = url_has_allowed_host_and_scheme(page, allowed_hosts=None) and page.isprintable()
    return HttpResponseRedirect(page if is_ours else settings.LOGIN_REDIRECT_URL)


def _private_host(request: HttpRequest, code: str) -> str:
    """Return a host and port for this server that only the code's user learns, or nothing.

    A browser sends a host's cookies to all of its ports. It keeps them from any other name, and
    takes every name under `localhost` to mean this machine.
    """
    name, port = split_domain_port(request.get_host())
    is_browser = request.headers.get("Sec-Fetch-Mode") == "navigate"
    if not is_browser or name not in SHARED_NAMES or request.is_secure():
        return ""
    if (user_id := loginlinks.user_of(code)) is None:
        return ""
    mark = salted_hmac("private host", str(user_id), algorithm="sha256").hexdigest()[:16]
    private = f"aisquare-{mark}.localhost"
    return f"{private}:{port or 80}" if _can_find(request, private) else ""


def _can_find(request: HttpRequest, name: str) -> bool:
    """Return whether the browser can resolve the name.

    Safari leaves that to the system, and older versions of macOS cannot.
    """
    browser = request.headers.get("User-Agent", "")
    if "Safari/" not in browser or "Chrome/" in browser:
        return True
    try:
        return bool(socket.getaddrinfo(name, None))
    except OSError:
        return False
