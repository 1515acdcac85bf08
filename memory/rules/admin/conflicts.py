"""The admin's pages for conflicts: both sides whole, and what each way of settling would do."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html, format_html_join

from memory.access.roles import Capability
from memory.admin import bulk, cells, summaries
from memory.admin.base import RecordAdmin, actor_of, audit, warn_of_redaction
from memory.admin.forms import text_box
from memory.core.errors import AisquareError
from memory.models import Entry, Status
from memory.rules import resolution, succession
from memory.rules.models import Rule
from memory.rules.models.conflicts import OPEN, Conflict
from memory.store import failures
from memory.store.failures import REFUSALS
from memory.web import versions
from memory.web.forms import ProseField

Resolution = Conflict.Resolution
LABELS: dict[str, str] = {
    Resolution.REPLACE: "Replace the older with the newer",
    Resolution.MERGE: "Merge the two…",
    Resolution.SKIP: "Skip the newer",
    Resolution.KEEP: "Keep both",
}


class ByState(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("open", "Open"), ("closed", "Closed")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        wanted = {"open": OPEN, "closed": ~OPEN}.get(self.value() or "")
        return queryset.filter(wanted) if wanted else queryset


class SettlementForm(forms.Form):
    """Asks what one way of settling a conflict leaves open: the wording, the block, the reach."""

    text = ProseField(widget=text_box(6))
    blocks = forms.TypedChoiceField(
        label="The block",
        choices=[("", "Choose…"), ("pass", "Hand it to the rule that stands"), ("end", "End it")],
        coerce=lambda choice: choice == "pass",
    )
    everywhere = forms.BooleanField(
        required=False, help_text="Change the entry of the user pool for every project."
    )

    def __init__(self, conflict: Conflict, how: str, data: Any) -> None:
        old, new = conflict.old, conflict.new
        super().__init__(data, initial={"text": f"{old.text}\n\n{new.text}"})
        if how != Resolution.MERGE:
            del self.fields["text"]
        if not (Rule.of(old).refuses or Rule.of(new).refuses):
            del self.fields["blocks"]
        if not _shared_side(conflict):
            del self.fields["everywhere"]


def _settle_action(how: str) -> Any:
    @admin.action(description=LABELS[how], permissions=["act"])
    def action(
        model_admin: RecordAdmin, request: HttpRequest, queryset: QuerySet
    ) -> HttpResponse | None:
        def settle(conflict: Conflict) -> bool:
            if _needs_answers(conflict, how):
                message = f"The conflict “{conflict}” needs a choice of yours. Select it alone."
                raise AisquareError("invalid_value", message)
            return bool(resolution.resolve(actor_of(request), conflict, how))

        rows = bulk.selection(queryset)
        if len(rows) == 1 and (bulk.answer(request) or _needs_answers(rows[0], how)):
            return _settle_with_form(model_admin, request, rows[0], how)
        if how == Resolution.MERGE and len(rows) > 1:
            message = "Each merge has its own wording. Select one conflict."
            raise AisquareError("invalid_value", message)
        bulk.each(request, rows, "Settled", settle)
        return None

    action.__name__ = str(how)
    return action


def _needs_answers(conflict: Conflict, how: str) -> bool:
    """Return whether the person must give a wording, or decide on a block or on every project."""
    if how == Resolution.KEEP or not conflict.is_open:
        return False
    winner, loser = _winner_and_loser(conflict, how)
    is_for_all = winner == _shared_side(conflict) and winner.status == Status.PROPOSED
    return how == Resolution.MERGE or is_for_all or succession.loses_block(loser, winner)


def _settle_with_form(
    model_admin: RecordAdmin, request: HttpRequest, conflict: Conflict, how: str
) -> HttpResponse | None:
    form = SettlementForm(conflict, how, bulk.answer(request))
    if form.is_valid():
        answers = form.cleaned_data
        try:
            with versions.unchanged(request, conflict):
                kept = resolution.resolve(actor_of(request), conflict, how, **answers)
                audit(request, conflict, f"Settled for {kept.short_id}.")
        except REFUSALS as problem:
            form.add_error(None, failures.explain(problem).message)
        else:
            said = "Merged into {}." if how == Resolution.MERGE else "Settled for {}."
            messages.success(request, format_html(said, cells.link(kept, kept.short_id)))
            warn_of_redaction(request, answers.get("text", kept.text), kept)
            return None
    return model_admin.page(
        request,
        "admin/rules/settle.html",
        LABELS[how].removesuffix("…"),
        rows=[conflict],
        sides=[
            ("Newer", _render_side(conflict, conflict.new)),
            ("Older", _render_side(conflict, conflict.old)),
        ],
        outcome=_outcome(conflict, how),
        form=form,
        action=how,
    )


@admin.register(Conflict)
class ConflictAdmin(RecordAdmin):
    view_needs = Capability.READ
    act_needs = Capability.WRITE
    list_display = ["__str__", "newer", "older", "state"]
    list_filter = [ByState, "kind", "resolution"]
    search_fields = ["old__uid", "new__uid", "old__text", "new__text"]
    fields = ["newer", "kind", "older", "state", "outcomes", "created_at"]
    actions = [_settle_action(how) for how in LABELS]
    change_list_template = "admin/rules/conflict_list.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        sides = [*summaries.relations("old__"), *summaries.relations("new__")]
        return super().get_queryset(request).prefetch_related(*sides)

    def buttons(self, row: Conflict) -> Iterable[str]:
        return Resolution.values if row.is_open else ()

    def newer(self, conflict: Conflict) -> str:
        return _render_side(conflict, conflict.new)

    def older(self, conflict: Conflict) -> str:
        return _render_side(conflict, conflict.old)

    def state(self, conflict: Conflict) -> str:
        closed = conflict.get_resolution_display() or "one of them is no longer active"
        if conflict.overridden_id:
            closed = "the one in the user pool gives way in this project only"
        return "open" if conflict.is_open else closed

    @admin.display(description="what each button does")
    def outcomes(self, conflict: Conflict) -> str:
        said = ((label.removesuffix("…"), _outcome(conflict, how)) for how, label in LABELS.items())
        rows = format_html_join("", "<div><strong>{}:</strong> {}</div>", said)
        return rows if conflict.is_open else "-"


def _outcome(conflict: Conflict, how: str) -> str:
    """Return what settling a conflict in this way would do."""
    if how == Resolution.KEEP:
        return "Neither changes, and they are not raised again until one is reworded."
    winner, loser = _winner_and_loser(conflict, how)
    shared = _shared_side(conflict)
    only_here = "gives way in this project only, and holds in your others"
    if how == Resolution.MERGE:
        said = "One entry takes your wording and the globs of both."
        return f"{said} {shared.short_id} {only_here}." if shared else said
    stands = "is approved" if winner.status == Status.PROPOSED else "stands"
    fate = only_here if loser == shared else "is superseded"
    return f"{winner.short_id} {stands}, and {loser.short_id} {fate}."


def _winner_and_loser(conflict: Conflict, how: str) -> tuple[Entry, Entry]:
    return (conflict.old, conflict.new) if how == Resolution.SKIP else (conflict.new, conflict.old)


def _shared_side(conflict: Conflict) -> Entry | None:
    """Return the side in the user pool, if the other is a project's."""
    shared = [side for side in (conflict.old, conflict.new) if not side.project_id]
    return shared[0] if len(shared) == 1 else None


def _render_side(conflict: Conflict, entry: Entry) -> str:
    leads = ["leads"] if conflict.is_open and conflict.leader == entry else []
    marks = cells.badges([*leads, entry.status, entry.kind, entry.shown_author])
    link = cells.link(entry, entry.short_id)
    return format_html('<div class="byline">{} {}</div>{}', link, marks, summaries.whole(entry))
