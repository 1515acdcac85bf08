"""The admin pages for rules' globs and for conflicts. A rule's text is edited as an entry."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from memory.access.roles import Capability
from memory.admin import bulk, cells, menu
from memory.admin.base import REFUSALS, RecordAdmin, actor_of, audit, warn_of_redaction
from memory.core.errors import AisquareError
from memory.models import Entry
from memory.rules import resolution
from memory.rules.models import Rule
from memory.rules.models.conflicts import OPEN, Conflict
from memory.store import failures
from memory.store.transactions import writing


@admin.register(Rule)
class RuleAdmin(RecordAdmin):
    view_needs = Capability.READ
    prefetched = ("entry",)
    list_display = ["__str__", "words", "category", "commands", "paths", "blocks"]
    list_filter = ["blocks", "acts", "category"]
    search_fields = ["entry__uid", "entry__text", "category"]

    @admin.display(description="text")
    def words(self, rule: Rule) -> str:
        return _entry_cell(rule.entry, [rule.entry.status])

    def commands(self, rule: Rule) -> str:
        return cells.lines(rule.on_command)

    def paths(self, rule: Rule) -> str:
        return cells.lines(rule.on_path)


class ByState(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("open", "Open"), ("closed", "Closed")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        wanted = {"open": OPEN, "closed": ~OPEN}.get(self.value() or "")
        return queryset.filter(wanted) if wanted else queryset


class WordingForm(forms.Form):
    text = forms.CharField(widget=forms.Textarea(attrs={"rows": 6, "class": "vLargeTextField"}))


def _settling(how: str, label: str) -> Any:
    @admin.action(description=label, permissions=["act"])
    def action(model_admin: RecordAdmin, request: HttpRequest, queryset: QuerySet) -> None:
        def settle(conflict: Conflict) -> bool:
            return bool(resolution.resolve(actor_of(request), conflict, how))

        bulk.each(request, bulk.selection(queryset), "Settled", settle)

    action.__name__ = how
    return action


@admin.action(description="Merge the two…", permissions=["act"])
def merge(
    model_admin: RecordAdmin, request: HttpRequest, queryset: QuerySet
) -> HttpResponse | None:
    conflict, *more = bulk.selection(queryset)
    if more:
        raise AisquareError("invalid_value", "Each merge has its own wording. Select one conflict.")
    both = f"{conflict.old.text}\n\n{conflict.new.text}"
    form = WordingForm(bulk.answer(request), initial={"text": both})
    if form.is_valid():
        typed = form.cleaned_data["text"]
        try:
            with writing():
                kept = resolution.resolve(actor_of(request), conflict, "merge", typed)
                audit(request, conflict, f"Merged into {kept.short_id}.")
        except REFUSALS as problem:
            form.add_error(None, failures.explain(problem).message)
        else:
            link = cells.link(kept, kept.short_id)
            messages.success(request, format_html("Merged into {}.", link))
            warn_of_redaction(request, typed, kept)
            return None
    return bulk.ask(model_admin, request, [conflict], "Merge", form)


@admin.register(Conflict)
class ConflictAdmin(RecordAdmin):
    view_needs = Capability.READ
    act_needs = Capability.WRITE
    prefetched = ("old", "new")
    list_display = ["__str__", "newer", "older", "state", cells.age("created_at", "raised")]
    list_filter = [ByState, "kind", "resolution"]
    search_fields = ["old__uid", "new__uid", "old__text", "new__text"]
    fields = ["newer", "kind", "older", "state", "created_at"]
    actions = [
        _settling("replace", "Replace the older with the newer"),
        merge,
        _settling("skip", "Skip the newer"),
        _settling("keep", "Keep both"),
    ]

    def buttons(self, row: Conflict) -> Iterable[str]:
        return Conflict.Resolution.values if row.is_open else ()

    def newer(self, conflict: Conflict) -> str:
        return _side(conflict, conflict.new)

    def older(self, conflict: Conflict) -> str:
        return _side(conflict, conflict.old)

    def state(self, conflict: Conflict) -> str:
        closed = conflict.get_resolution_display() or "one of them is no longer active"
        if conflict.overridden_id:
            closed = "the one in the user pool gives way in this project only"
        return "open" if conflict.is_open else closed


def _side(conflict: Conflict, entry: Entry) -> str:
    leads = conflict.is_open and conflict.leader == entry
    return _entry_cell(entry, ["leads"] * leads + [entry.kind, entry.author])


def _entry_cell(entry: Entry, marks: list[str]) -> str:
    return format_html(
        "{}<div>{}</div>", cells.link(entry, cells.excerpt(entry.text)), cells.badges(marks)
    )


menu.MEMORY.add([Conflict])
menu.section("Rules and skills", 30).add([Rule])
