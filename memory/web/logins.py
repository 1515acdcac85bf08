"""Tells forms.js who is logged in, just before it sends a form."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.utils.crypto import salted_hmac
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe


def mark_of(request: HttpRequest) -> str:
    """Return a name for this user of this store, under which the browser keeps their drafts."""
    if not request.user.is_authenticated:
        return ""
    return salted_hmac("drafts", str(request.user.pk), algorithm="sha256").hexdigest()[:16]


@never_cache
@require_safe
def current(request: HttpRequest) -> HttpResponse:
    """Give the present CSRF token. Each login replaces it, so an older tab has a stale one."""
    if not request.user.is_authenticated:
        return HttpResponse(status=401)
    return JsonResponse({"user": mark_of(request), "token": get_token(request)})
