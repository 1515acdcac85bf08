"""Keeps bookmarks working for the admin pages of models that have left the `memory` app."""

from django.apps import apps
from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.urls import URLPattern, re_path

from memory import discovery


def to_new_apps() -> list[URLPattern]:
    """Return patterns that redirect `memory/<model>/...` to the app that has that model now."""
    stayed = apps.get_app_config("memory").models
    return [
        re_path(rf"^memory/{name}(?:/|$)", _redirect, {"app_label": app.label})
        for app in discovery.our_apps()
        for name in app.models
        if name not in stayed
    ]


def _redirect(request: HttpRequest, app_label: str) -> HttpResponse:
    address = request.get_full_path().replace("/memory/", f"/{app_label}/", 1)
    return HttpResponsePermanentRedirect(address, preserve_request=True)
