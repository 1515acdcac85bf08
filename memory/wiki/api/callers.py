"""Opens the wiki that a REST request is about."""

from django.http import HttpRequest

from memory.api.base import Signed
from memory.api.callers import scope_of
from memory.wiki.lookup import Wiki


def wiki_of(request: HttpRequest, body: Signed | None = None) -> Wiki:
    here = scope_of(request, body)
    return Wiki(here.actor, here.place)
