"""The admin actions for selected entries."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from memory.admin import bulk, cells
from memory.admin.base import RecordAdmin, actor_of, audit, warn_of_redaction
from memory.admin.forms import MergeForm
from memory.entries import edits, merges, review_queue
from memory.models import Entry, Status
from memory.models.entries import CURRENT
from memory.store import failures
from memory.store.failures import REFUSALS
from memory.web import versions
from memory.web.middleware import is_by_script


@dataclass(frozen=True)
class EntryAction:
    """An admin action that calls one service on each selected entry to which it applies."""

    name: str
    label: str
    past: str
    # It is called with an actor, an entry and `warnings`, as the functions of `edits` are.
    service: Callable[..., Entry]
    applies: Callable[[Entry], bool]

    def as_action(self) -> Any:
        @admin.action(description=self.label, permissions=["act"])
        def action(model_admin: RecordAdmin, request: HttpRequest, queryset: QuerySet) -> None:
            rows = bulk.selection(queryset.only("uid").prefetch_related(None))
            bulk.each(request, rows, self.past, lambda row: self._do(request, row))

        action.__name__ = self.name
        return action

    def _do(self, request: HttpRequest, row: Entry) -> bool:
        entry = Entry.objects.filter(pk=row.pk).first()
        if entry is None or not self.applies(entry):
            return False
        warnings: list[str] = []
        self.service(actor_of(request), entry, warnings=warnings)
        for warning in warnings:
            messages.warning(request, warning)
        return True


def _is_current(entry: Entry) -> bool:
    return entry.status in CURRENT


def _pinning(pinned: bool) -> Callable[..., Entry]:
    return partial(edits.edit, changes=edits.EntryChanges(pinned=pinned))


ENTRY_ACTIONS = (
    EntryAction("approve", "Approve", "Approved", edits.approve, review_queue.is_waiting),
    EntryAction(
        "verify",
        "Verify: it still holds",
        "Verified",
        edits.verify,
        lambda entry: _is_current(entry) and bool(entry.tied_to),
    ),
    EntryAction(
        "pin",
        "Pin, for every session of its pool",
        "Pinned",
        _pinning(True),
        lambda entry: entry.status == Status.ACTIVE and not entry.pinned,
    ),
    EntryAction(
        "unpin",
        "Unpin",
        "Unpinned",
        _pinning(False),
        lambda entry: entry.pinned and entry.status != Status.DELETED,
    ),
    EntryAction(
        "promote",
        "Promote to the user pool",
        "Promoted",
        edits.promote,
        lambda entry: _is_current(entry) and entry.project_id is not None,
    ),
    EntryAction("archive", "Archive", "Archived", edits.archive, _is_current),
    EntryAction(
        "remove",
        "Remove (can be restored)",
        "Removed",
        edits.remove,
        lambda entry: entry.status != Status.DELETED,
    ),
    EntryAction(
        "restore", "Restore", "Restored", edits.restore, lambda entry: not _is_current(entry)
    ),
)


@admin.action(description="Merge into one…", permissions=["act"])
def merge(
    model_admin: RecordAdmin, request: HttpRequest, queryset: QuerySet
) -> HttpResponse | None:
    entries = list(queryset.order_by("pk")[: merges.MAX_ENTRIES + 1])
    form = MergeForm(entries, bulk.answer(request))
    if form.is_valid():
        try:
            kept = _merge(request, entries, form)
        except REFUSALS as problem:
            form.add_error(None, failures.explain(problem).message)
        else:
            merged = bulk.counted(entries), cells.link(kept, kept.short_id)
            messages.success(request, format_html("Merged {} into {}.", *merged))
            warn_of_redaction(request, str(form.draft()), kept)
            return None
    page = bulk.ask(model_admin, request, entries, "Merge", form, "admin/memory/merge.html")
    if form.meanwhile and is_by_script(request):
        page.status_code = 409
    return page


def _merge(request: HttpRequest, entries: list[Entry], form: MergeForm) -> Entry:
    actor = actor_of(request)
    place = form.place(actor)
    with versions.unchanged(request, *entries):
        kept = merges.merge(actor, place, entries, form.draft())
        for entry in entries:
            audit(request, entry, f"Merged into {kept.short_id}.")
    return kept
