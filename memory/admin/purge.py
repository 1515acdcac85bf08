"""The admin action that erases entries or prompts for good."""

from functools import partial

from django.contrib import admin
from django.contrib.admin.models import DELETION
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from memory.admin import bulk
from memory.admin.base import RecordAdmin, actor_of, audit
from memory.core import ids
from memory.entries import purges
from memory.store import failures
from memory.store.transactions import writing
from memory.web import versions


@admin.action(description="Purge for good…", permissions=["act"])
def purge(model_admin: RecordAdmin, request: HttpRequest, queryset: QuerySet) -> HttpResponse:
    rows = bulk.selection(queryset, bulk.MAX_CONFIRMED)
    offered = purges.erasable_copies(actor_of(request), rows)
    if not bulk.answer(request):
        title, template = f"Purge {bulk.counted(rows)}", "admin/memory/purge.html"
        return model_admin.page(
            request, template, title, rows=rows, offered=offered, action="purge"
        )
    ticked = request.POST.getlist("also")
    taken = [copy for copy in offered if copy.row.uid in ticked]
    copies: dict[str, list[str]] = {}
    check = partial(versions.require_unchanged, request, rows)
    for result in purges.purge(actor_of(request), rows, taken, check):
        for place in result.copies:
            copies.setdefault(place, []).append(ids.short(result.uid))
    for copy in purges.still_stored([copy for copy in offered if copy not in taken]):
        if not any(copy.row.uid in place for place in copies):
            copies[str(copy)] = [ids.short(row.uid) for row in rows]
    # The purge stands even if it cannot be recorded, and its copies must still be named.
    unrecorded = False
    try:
        with writing():
            for row in [*rows, *(copy.row for copy in taken if copy.is_whole)]:
                audit(request, row, "Purged.", DELETION)
    except failures.STORE_ERRORS:
        unrecorded = True
    title = f"Purged {bulk.counted(rows)}"
    return model_admin.page(
        request,
        "admin/memory/purged.html",
        title,
        copies=list(copies.items()),
        taken=taken,
        checked=purges.SEARCH_CAVEAT,
        unrecorded=unrecorded,
    )
