"""The views that change pages. After an error the form comes back with all that was typed."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.http import require_http_methods, require_POST

from memory.access.roles import Capability
from memory.core.errors import AisquareError
from memory.entries import edits
from memory.web import versions
from memory.web.decorators import needs
from memory.web.forms import submit
from memory.wiki import services
from memory.wiki.forms import PageForm
from memory.wiki.lookup import Wiki
from memory.wiki.models import Page
from memory.wiki.views import renderer
from memory.wiki.views.base import address, in_wiki, page_at, show


@require_http_methods(["GET", "POST"])
@in_wiki
@needs(Capability.WRITE, "change the wiki")
def edit(request: HttpRequest, wiki: Wiki, key: int | None = None) -> HttpResponse:
    def build() -> PageForm:
        page = None if key is None else page_at(wiki, key)
        data = request.POST if request.method == "POST" else None
        return PageForm(page, data, request.GET.get("title", ""))

    def save(form: PageForm) -> HttpResponse:
        saved = form.save(wiki)
        if saved.entry.text.count("[redacted:") > form.cleaned_data["text"].count("[redacted:"):
            messages.warning(request, "A secret was removed from the text before it was stored.")
        return HttpResponseRedirect(address(wiki, "read", saved))

    result = submit(build, save) if request.method == "POST" else build()
    if not isinstance(result, PageForm):
        return result
    status = 409 if result.meanwhile else 422 if result.errors else 200
    return show(request, wiki, "edit", status, page=result.page, form=result)


@require_POST
@in_wiki
@needs(Capability.READ, "look at this project")
def preview(request: HttpRequest, wiki: Wiki) -> HttpResponse:
    sent = request.POST
    page = page_at(wiki, key) if (key := _number(request, "key")) else Page()
    page.title, page.type = sent.get("title", "").strip(), sent.get("type", "")
    return HttpResponse(renderer.rendered(wiki, page, sent.get("text", "")).html)


@require_POST
@in_wiki
@needs(Capability.DELETE, "remove a page")
def remove(request: HttpRequest, wiki: Wiki, key: int) -> HttpResponse:
    return _act(request, wiki, key, lambda page: services.remove(wiki, page))


@require_POST
@in_wiki
@needs(Capability.WRITE, "change the wiki")
def verify(request: HttpRequest, wiki: Wiki, key: int) -> HttpResponse:
    return _act(request, wiki, key, lambda page: services.verify(wiki, page))


@require_POST
@in_wiki
@needs(Capability.WRITE, "change the wiki")
def restore(request: HttpRequest, wiki: Wiki, key: int) -> HttpResponse:
    number = _number(request, "revision")
    return _act(request, wiki, key, lambda page: edits.restore(wiki.actor, page.entry, number))


@require_POST
@in_wiki
@needs(Capability.WRITE, "change the wiki")
def settle(request: HttpRequest, wiki: Wiki, key: int) -> HttpResponse:
    other = "take" in request.POST
    return _act(
        request, wiki, key, lambda p: services.settle_clash(wiki, p, None, take_other=other)
    )


@require_POST
@in_wiki
@needs(Capability.WRITE, "change the wiki")
def unlink(request: HttpRequest, wiki: Wiki, key: int) -> HttpResponse:
    def remove_link(page: Page) -> None:
        link = page.links.filter(pk=_number(request, "link") or 0).first()
        if link is None:
            raise AisquareError("not_found", "That link is gone already.")
        services.unlink(wiki, page, link.target.entry.uid if link.target else link.name, link.type)

    return _act(request, wiki, key, remove_link)


def _act(
    request: HttpRequest, wiki: Wiki, key: int, action: Callable[[Page], object]
) -> HttpResponse:
    """Run an action on a page, and redirect to the page with any error as a message."""
    page = page_at(wiki, key)
    try:
        with versions.unchanged(request, page) as (page,):
            action(page)
    except AisquareError as problem:
        messages.error(request, problem.message)
    return HttpResponseRedirect(address(wiki, "read", page_at(wiki, key)))


def _number(request: HttpRequest, name: str) -> int | None:
    typed = request.POST.get(name, "")
    return int(typed[:18]) if typed.isdecimal() else None
