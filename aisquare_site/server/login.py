"""Where a login link leads."""

from django.conf import settings
from django.contrib import admin, auth
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from aisquare_site.server import guard
from memory.accounts import links, throttling
from memory.api import callers


@never_cache
@require_GET
def by_link(request: HttpRequest) -> HttpResponse:
    if link := links.redeem(request.GET.get("code", "")):
        request.session.clear_expired()
        auth.login(request, link.user)
        request.session[guard.SESSION_KEY] = link.key.digest if link.key else ""
    if not request.user.is_authenticated:
        throttling.failed("login link", "web", callers.address_of(request))
        context = admin.site.each_context(request) | {
            "title": "This link no longer works",
            "minutes": links.LIFETIME_MIN,
        }
        return render(request, "server/spent_link.html", context, status=403)
    page = request.GET.get("next", "")
    is_ours = url_has_allowed_host_and_scheme(page, allowed_hosts=None) and page.isprintable()
    return HttpResponseRedirect(page if is_ours else settings.LOGIN_REDIRECT_URL)
