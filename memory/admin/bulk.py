"""Runs a service on the selected rows of a list, and reports the result without their text."""

from collections.abc import Callable, Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from memory.admin.base import RecordAdmin, audit
from memory.core import text
from memory.core.errors import AisquareError
from memory.core.iterables import batches
from memory.store.transactions import writing
from memory.web import versions

MAX_ROWS = 2_000
# A confirmation page lists every row.
MAX_CONFIRMED = 100
REFUSALS_SHOWN = 5
# Few enough that hooks never wait long for the store.
ROWS_PER_WRITE = 25


def selection(queryset: QuerySet, most: int = MAX_ROWS) -> list[Any]:
    """Return the selected rows. Refuse if there are none, or more than `most`."""
    rows = list(queryset[: most + 1])
    if len(rows) > most:
        message = f"This action takes {most:,} rows at most. Narrow the list, then try again."
        raise AisquareError("invalid_value", message)
    if not rows:
        raise AisquareError("not_found", "What you selected is no longer here. Select again.")
    return rows


def counted(rows: Sequence[Any], number: int | None = None) -> str:
    """Return a count with the rows' noun, such as "3 entries"."""
    opts = rows[0]._meta
    number = len(rows) if number is None else number
    return text.count(number, str(opts.verbose_name), str(opts.verbose_name_plural))


def each(request: HttpRequest, rows: list[Any], past: str, change: Callable[[Any], bool]) -> None:
    """Call `change` on each row, and report the totals. It returns whether it changed the row.

    A row that differs from what the page showed is refused. On a confirmation page, that stops
    them all.
    """
    if answer(request):
        versions.require_unchanged(request, rows)
    done, passed, refusals = 0, 0, list[str]()
    for batch in batches(rows, ROWS_PER_WRITE):
        with writing():
            # All are checked first, since dropping one task changes those that need it.
            for row in _unchanged(request, batch, refusals):
                try:
                    with transaction.atomic():
                        if changed := change(row):
                            audit(request, row, f"{past}.")
                except AisquareError as problem:
                    refusals.append(problem.message)
                else:
                    done, passed = done + changed, passed + (not changed)
    if refusals and not done and answer(request):
        raise AisquareError("conflict", " ".join(list(dict.fromkeys(refusals))[:REFUSALS_SHOWN]))
    if done:
        messages.success(request, f"{past}: {counted(rows, done)}.")
    if passed:
        messages.warning(request, f"Skipped {counted(rows, passed)} to which this does not apply.")
    refusals = list(dict.fromkeys(refusals))
    for refusal in refusals[-REFUSALS_SHOWN:]:
        messages.error(request, refusal)
    if len(refusals) > REFUSALS_SHOWN:
        messages.error(request, f"{len(refusals) - REFUSALS_SHOWN:,} more were refused.")


def _unchanged(request: HttpRequest, rows: Sequence[Any], refusals: list[str]) -> list[Any]:
    seen, unchanged = versions.Version.posted(request.POST), []
    for row in rows:
        try:
            seen.require([versions.reread(row)])
        except (versions.Changed, AisquareError) as problem:
            refusals.append(problem.message)
        else:
            unchanged.append(row)
    return unchanged


def answer(request: HttpRequest) -> Any:
    """Return the data of a confirmation page, or None if that page is yet to be shown."""
    return request.POST if "confirmed" in request.POST else None


def ask(
    model_admin: RecordAdmin,
    request: HttpRequest,
    rows: list[Any],
    verb: str,
    form: forms.BaseForm | None = None,
    template: str = "admin/memory/confirm.html",
) -> HttpResponse:
    """Show a confirmation page.

    It posts back the rows that it lists, so "select all" cannot grow meanwhile.
    """
    title = f"{verb} {counted(rows)}"
    return model_admin.page(request, template, title, rows=rows, form=form, action=verb.lower())
