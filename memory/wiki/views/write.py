"""The views that change pages. After an error the form comes back with all that was typed."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.http import require_http_methods, require_POST

from memory.access.roles import Capability
from memory.admin import diffs
from memory.admin.base import REFUSALS
from memory.core.errors import AisquareError
from memory.entries import edits
from memory.models import Revision
from memory.store import failures
from memory.web.decorators import needs
from memory.wiki import services
from memory.wiki.forms import PageForm, fields_of
from memory.wiki.lookup import Wiki
from memory.wiki.models import Page
from memory.wiki.views import renderer
from memory.wiki.views.base import address, in_wiki, page_at, show


@require_http_methods(["GET", "POST"])
@in_wiki
@needs(Capability.WRITE, "change the wiki")
def edit(request: HttpRequest, wiki: Wiki, key: int | None = None) -> HttpResponse:
    page = None if key is None else page_at(wiki, key)
    if request.method == "GET":
        wanted = {"title": request.GET.get("title")}
        form = PageForm(initial=fields_of(_revision(page, page.entry.revision)) if page else wanted)
        return show(request, wiki, "edit", page=page, form=form)
    form = PageForm(request.POST)
    if form.is_valid():
        try:
            return _save(request, wiki, page, form)
        except REFUSALS as problem:
            form.add_error(None, failures.explain(problem).message)
    return show(request, wiki, "edit", 422, page=page, form=form)


def _save(request: HttpRequest, wiki: Wiki, page: Page | None, form: PageForm) -> HttpResponse:
    if page is None:
        saved = form.create(wiki)
    else:
        base = _revision(page, form.cleaned_data["revision"] or 0)
        try:
            saved = form.change(wiki, page, base)
        except AisquareError as problem:
            if problem.code != "conflict":
                raise
            return _overtaken(request, wiki, services.current(page, None), form, base)
    if saved.entry.text.count("[redacted:") > form.cleaned_data["text"].count("[redacted:"):
        messages.warning(request, "A secret was removed from the text before it was stored.")
    return HttpResponseRedirect(address(wiki, "read", saved))


def _overtaken(
    request: HttpRequest, wiki: Wiki, page: Page, form: PageForm, base: Revision
) -> HttpResponse:
    """Show the form again, merged with a revision that was saved meanwhile. Save nothing."""
    newer = _revision(page, page.entry.revision)
    merged = form.merged_with(base, newer)
    context = {"difference": diffs.between(base, newer), "is_merged": merged.is_clean}
    return show(request, wiki, "edit", 409, page=page, form=PageForm(merged.ours), **context)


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
    seen = _number(request, "revision")
    return _act(request, wiki, key, lambda page: services.remove(wiki, page, seen))


@require_POST
@in_wiki
@needs(Capability.WRITE, "change the wiki")
def verify(request: HttpRequest, wiki: Wiki, key: int) -> HttpResponse:
    seen = _number(request, "revision")
    return _act(request, wiki, key, lambda page: services.verify(wiki, page, seen))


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
    seen, other = _number(request, "revision"), "take" in request.POST
    return _act(
        request, wiki, key, lambda p: services.settle_clash(wiki, p, seen, take_other=other)
    )


def _act(
    request: HttpRequest, wiki: Wiki, key: int, deed: Callable[[Page], object]
) -> HttpResponse:
    """Run an action on a page, and redirect to the page with any error as a message."""
    page = page_at(wiki, key)
    try:
        deed(page)
    except AisquareError as problem:
        messages.error(request, problem.message)
    return HttpResponseRedirect(address(wiki, "read", page_at(wiki, key)))


def _revision(page: Page, number: int) -> Revision:
    if found := page.entry.revisions.filter(number=number).first():
        return found
    message = "The revision that you edited is not known. Copy your text, and reload the page."
    raise AisquareError("not_found", message)


def _number(request: HttpRequest, name: str) -> int | None:
    typed = request.POST.get(name, "")
    return int(typed[:18]) if typed.isdecimal() else None
