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
from memory.admin.base import REFUSALS, RecordAdmin, actor_of, audit, warn_of_redaction
from memory.admin.forms import MergeForm, TimedActionForm
from memory.core import stamps
from memory.core.errors import AisquareError
from memory.entries import edits, merges, review_queue
from memory.models import Entry, Status
from memory.models.entries import CURRENT
from memory.store import failures
from memory.store.transactions import writing


@dataclass(frozen=True)
class EntryAction:
    """An admin action that calls one service on each selected entry to which it applies."""

    name: str
    label: str
    past: str
    # It is called with an actor, an entry and `warnings`, as the functions of `edits` are.
    service: Callable[..., Entry]
    applies: Callable[[Entry], bool]
    # Whether it gives the entry more weight. If so, it is refused for an entry that changed after
    # the page was drawn, since the person has not seen those words.
    vouches: bool = False

    def as_action(self) -> Any:
        @admin.action(description=self.label, permissions=["act"])
        def action(model_admin: RecordAdmin, request: HttpRequest, queryset: QuerySet) -> None:
            rows = bulk.selection(queryset.only("uid").prefetch_related(None))
            shown_at = drawn_at(request)
            bulk.each(request, rows, self.past, lambda row: self._do(request, row, shown_at))

        action.__name__ = self.name
        return action

    def _do(self, request: HttpRequest, row: Entry, shown_at: float | None) -> bool:
        entry = Entry.objects.filter(pk=row.pk).first()
        if entry is None or not self.applies(entry):
            return False
        if self.vouches and has_changed_since(entry, shown_at):
            message = f"Entry {entry.short_id} was changed meanwhile. Read it, then try again."
            raise AisquareError("conflict", message, entry.uid)
        warnings: list[str] = []
        self.service(actor_of(request), entry, warnings=warnings)
        for warning in warnings:
            messages.warning(request, warning)
        return True


def has_changed_since(entry: Entry, moment: float | None) -> bool:
    """Return whether an entry changed after a moment. New globs move only its stamp."""
    # A stamp from another machine's clock may lie in the future.
    stamped = stamps.moment(entry.stamp)
    touched = stamped / 1_000_000 if stamped <= stamps.clock() else 0
    return moment is not None and max(entry.updated_at.timestamp(), touched) > moment


def drawn_at(request: HttpRequest) -> float | None:
    """Return when the page that sent this action was drawn."""
    form = TimedActionForm(request.POST)
    form.full_clean()
    return form.cleaned_data.get("shown_at")


def _is_current(entry: Entry) -> bool:
    return entry.status in CURRENT


def _pinning(pinned: bool) -> Callable[..., Entry]:
    return partial(edits.edit, changes=edits.EntryChanges(pinned=pinned))


ENTRY_ACTIONS = (
    EntryAction(
        "approve", "Approve", "Approved", edits.approve, review_queue.is_waiting, vouches=True
    ),
    EntryAction(
        "verify",
        "Verify: it still holds",
        "Verified",
        edits.verify,
        lambda entry: _is_current(entry) and bool(entry.tied_to),
        vouches=True,
    ),
    EntryAction(
        "pin",
        "Pin, for every session of its pool",
        "Pinned",
        _pinning(True),
        lambda entry: entry.status == Status.ACTIVE and not entry.pinned,
        vouches=True,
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
        vouches=True,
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
    entries = list(queryset.order_by("pk")[: merges.MOST_ENTRIES + 1])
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
    return bulk.ask(model_admin, request, entries, "Merge", form, "admin/memory/merge.html")


def _merge(request: HttpRequest, entries: list[Entry], form: MergeForm) -> Entry:
    actor, seen = actor_of(request), form.cleaned_data["revisions"]
    place = form.place(actor)
    if set(seen) - {entry.uid for entry in entries}:
        message = "One of the entries has left this list meanwhile. Start the merge again."
        raise AisquareError("conflict", message)
    with writing():
        kept = merges.merge(actor, place, entries, form.draft(), seen)
        for entry in entries:
            audit(request, entry, f"Merged into {kept.short_id}.")
    return kept
