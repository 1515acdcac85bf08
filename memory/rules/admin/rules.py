"""The admin's list of rules, a rule's fields on the entry's form, and the enforcement switch."""

from copy import copy
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, HttpResponseRedirect
from django.urls import URLPattern, path, reverse
from django.views.decorators.http import require_POST

from memory.access.actors import Actor
from memory.access.roles import Capability
from memory.admin import cells, filters, panels
from memory.admin.base import RecordAdmin, actor_of
from memory.admin.entries import EntryAdmin
from memory.admin.entry_actions import EntryAction
from memory.admin.forms import NamesField
from memory.core import limits
from memory.entries.creation import EntryDraft, Remembered
from memory.models import Entry, Kind
from memory.projects.places import Place
from memory.rules import enforcement, policies, selectors, services
from memory.rules.models import Rule
from memory.store.failures import REFUSALS


@panels.register_fields
class RuleFields(panels.KindFields):
    of_kind = Kind.RULE
    legend = "Where a rule acts"
    list_url = "admin:rules_rule_changelist"

    on_command = NamesField(
        "\n",
        label="Command globs",
        help_text="One on each line, such as git push *--force*. "
        "With no glob at all, the rule is in every briefing.",
    )
    on_path = NamesField("\n", label="Path globs", help_text="One on each line, such as gen/**.")
    blocks = forms.BooleanField(
        required=False, label="Block", help_text="Refuse matching calls, while enforcement is on."
    )
    category = forms.CharField(
        required=False, max_length=limits.NAME_CHARS, help_text="A topic, such as testing."
    )

    @classmethod
    def initial_for(cls, entry: Entry) -> dict[str, Any]:
        return {name: getattr(Rule.of(entry), name) for name in RuleFields.base_fields}

    def clean_blocks(self) -> bool:
        typed = self.cleaned_data
        has_globs = typed.get("on_command") or typed.get("on_path")
        if typed["blocks"] and not has_globs:
            raise forms.ValidationError("Give a command or path glob, to say what it blocks.")
        if has_globs and typed.get("kind") != Kind.RULE:
            raise forms.ValidationError("Only a rule has globs. Choose that kind, or clear them.")
        return bool(typed["blocks"])

    def add_entry(self, actor: Actor, place: Place, draft: EntryDraft) -> Remembered:
        if self.cleaned_data["kind"] != Kind.RULE:
            return super().add_entry(actor, place, draft)
        typed = {name: self.cleaned_data[name] for name in RuleFields.base_fields}
        return services.add_draft(actor, place, draft, **typed)

    def save_fields(self, actor: Actor, entry: Entry) -> None:
        changed = RuleFields.base_fields.keys() & self.changed_data
        services.configure(actor, entry, **{name: self.cleaned_data[name] for name in changed})


class ByEffect(admin.SimpleListFilter):
    title = parameter_name = "effect"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("briefed", "In briefings"), ("shown", "Shown at calls"), ("blocks", "Blocks")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        acts, refuses = Q(rule__acts=True), selectors.REFUSING
        wanted = {"briefed": ~acts, "shown": acts & ~refuses, "blocks": refuses}
        return queryset.filter(wanted.get(self.value() or "", Q()))


ACCEPT = EntryAction(
    "accept",
    "Accept a teammate's advice, so that it may block",
    "Accepted",
    lambda actor, entry, warnings: policies.accept(actor, entry).entry,
    lambda entry: Rule.of(entry).is_advice,
)


class RuleListAdmin(EntryAdmin):
    """Lists the entries that are rules. A plain rule has no row in the table `Rule`."""

    change_list_template = "admin/rules/rule_list.html"
    actions = [*EntryAdmin.actions, ACCEPT.as_action()]
    list_filter = [
        ByEffect,
        "status",
        filters.ByProject,
        filters.ByPool,
        filters.common("rule__category", "category"),
    ]

    def __init__(self, site: admin.AdminSite) -> None:
        super().__init__(Entry, site)
        self.opts = copy(self.opts)
        self.opts.verbose_name, self.opts.verbose_name_plural = "rule", "rules"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(kind=Kind.RULE)

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        """Offer accepting only to the user whose calls it would block."""
        offered = super().get_actions(request)
        if not enforcement.may_switch():
            offered.pop(ACCEPT.name, None)
        return offered

    def get_list_display(self, request: HttpRequest) -> Any:
        return [cells.short_id, "whole_words", "state", "category"]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listed = super().get_changelist_instance(request)
        listed.opts = self.opts
        return listed

    @admin.display(ordering="rule__category")
    def category(self, entry: Entry) -> str:
        return Rule.of(entry).category


@admin.register(Rule)
class RuleAdmin(RecordAdmin):
    """Gives rules their addresses and their place in the menu. Each is edited as an entry."""

    view_needs = Capability.READ
    act_needs = Capability.WRITE

    def has_add_permission(self, request: HttpRequest) -> bool:
        return admin.ModelAdmin.has_add_permission(self, request)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(lambda request: self._switch(request)))
        return [path("enforce/", view, name="rules_rule_enforce"), *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return RuleListAdmin(self.admin_site).changelist_view(request, extra_context)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return HttpResponseRedirect(f"{reverse('admin:memory_entry_add')}?kind={Kind.RULE}")

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        return HttpResponseRedirect(cells.url_of(self.row_or_404(request, object_id).entry))

    def _switch(self, request: HttpRequest) -> HttpResponse:
        if (wanted := request.POST.get("to")) not in ("on", "off"):
            return HttpResponseBadRequest("Send `to` as on or off.")
        refusal = None
        try:
            enforcement.enforce(actor_of(request), on=wanted == "on")
        except REFUSALS as problem:
            refusal = self.refuse(request, problem)
        else:
            messages.success(request, f"Enforcement is {wanted}.")
        return refusal or HttpResponseRedirect(self.url("changelist"))
