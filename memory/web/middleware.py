"""The middleware that answers a submitted form, and carries out a repeated one only once."""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

from django.contrib import messages
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from memory import discovery
from memory.access import viewers
from memory.core import caller
from memory.models import Receipt
from memory.store.transactions import writing
from memory.web.versions import Changed, name_of

# The hidden field that is different in each form that is drawn.
ONCE = "once"
REMEMBERED_S = 15 * 60


def is_by_script(request: HttpRequest) -> bool:
    """Return whether forms.js sent the request, so that its form is still on the screen."""
    return "X-Form" in request.headers


def keep_answer(response: HttpResponse) -> HttpResponse:
    """Store a redirect or a JSON answer, which a repeat of the form then gets after a restart too.

    Call it inside the write of a form that adds something, since no version stops its repeat.
    """
    if call_id := caller.current().call_id:
        said = response.get("Location") or response.text
        with writing():
            Receipt(call_id, exit_code=response.status_code, stdout=said).save(force_insert=True)
    return response


def _kept_answer(call_id: str) -> HttpResponse | None:
    with viewers.every_row():
        kept = Receipt.objects.filter(pk=call_id).first()
    if kept and kept.exit_code == HttpResponseRedirect.status_code:
        return HttpResponseRedirect(kept.stdout)
    return HttpResponse(kept.stdout, "application/json") if kept else None


class FormMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        discovery.modules("versions")
        self.get_response = get_response
        self.turns: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self.lock = threading.Lock()

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        is_form = request.method == "POST" and "form" in (request.content_type or "")
        if not is_form or not request.user.is_authenticated or not request.POST.get(ONCE):
            return _for_script(request, self.get_response(request))
        key = _key_of(request)
        with self.lock:
            turn = self.turns.setdefault(key, threading.Semaphore())
        # A team server recognises a repeated call by this id.
        with turn, caller.serving(replace(caller.current(), call_id=key)):
            response: HttpResponseBase | None = cache.get(key)
            if response is None:
                response = _for_script(request, _kept_answer(key) or self.get_response(request))
                if response.status_code < 400 and not response.streaming:
                    cache.set(key, response, REMEMBERED_S)
        return response

    def process_exception(self, request: HttpRequest, problem: Exception) -> HttpResponse | None:
        if not isinstance(problem, Changed):
            return None
        if is_by_script(request):
            changed = [(name_of(record), changes) for record, changes in problem.changed]
            context = {"changed": changed, "version": problem.version}
            return render(request, "site/changes.html", context, status=409)
        messages.error(request, problem.message)
        page = request.headers.get("Referer", "")
        is_ours = url_has_allowed_host_and_scheme(page, {request.get_host()})
        return HttpResponseRedirect(page if is_ours else request.get_full_path())


def _for_script(request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
    if not is_by_script(request) or not isinstance(response, HttpResponseRedirect):
        return response
    if urlsplit(response.url).path == reverse("admin:login"):
        return HttpResponse(status=401)
    # fetch() would follow a redirect, and use up the messages that are meant for that page.
    return HttpResponse(status=204, headers={"Location": response.url})


def _key_of(request: HttpRequest) -> str:
    """Return a digest of who sends what where. The CSRF token differs between two tries."""
    sent = sorted(item for item in request.POST.lists() if item[0] != "csrfmiddlewaretoken")
    whole = repr((request.user.pk, request.get_full_path(), sent))
    return f"{Receipt.OF_FORM}{hashlib.sha256(whole.encode()).hexdigest()}"[:32]
