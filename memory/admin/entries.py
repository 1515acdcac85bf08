"""The admin's pages for entries: the list, the review queue, the form and the history."""

import re
import time
from collections.abc import Iterable
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.views.main import ORDER_VAR, SEARCH_VAR
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Case, Q, QuerySet, When
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.html import format_html

from memory.access import viewers
from memory.access.roles import Capability
from memory.admin import cells, diffs, filters, panels, summaries
from memory.admin.base import ServiceAdmin, actor_of, audit
from memory.admin.entry_actions import ENTRY_ACTIONS, merge
from memory.admin.forms import DraftForm, EntryForm
from memory.admin.purge import purge
from memory.core.errors import AisquareError
from memory.entries import edits, review_queue
from memory.entries.selectors import open_conflicts
from memory.models import Entry, Kind, Status
from memory.projects import freshness
from memory.search.keywords import search
from memory.store.failures import REFUSALS
from memory.store.transactions import writing
from memory.web import versions

HITS = 200
CONFLICTS_SHOWN = 3
REVISIONS_PER_PAGE = 20
_ID = re.compile(r"(?:ctx_)?([0-9a-z]{6,26})")


@admin.register(Entry)
class EntryAdmin(ServiceAdmin):
    view_needs = Capability.READ
    act_needs = Capability.WRITE
    ordering = ["-updated_at", "-pk"]
    list_filter = [
        filters.ByReview,
        filters.ByProject,
        filters.ByPool,
        "status",
        "pinned",
        filters.ByTag,
        filters.common("author"),
        "kind",
        filters.common("agent"),
        "outcome",
        "author_kind",
    ]
    search_fields = ["text"]
    search_help_text = f"Words, a question or an id. Shows the best {HITS}, best first."
    actions = [*(action.as_action() for action in ENTRY_ACTIONS), merge, purge]
    for_host = ("origin",)
    readonly_fields = [
        "uid",
        "state",
        "code",
        "written",
        "activity",
        "origin",
        "related",
        "created_at",
        "updated_at",
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).prefetch_related(*summaries.relations())

    def get_list_display(self, request: HttpRequest) -> Any:
        updated = cells.age("updated_at", "updated")
        if _is_queue(request):
            return [cells.short_id, "whole_words", "state", "kind", "author", updated]
        return [cells.short_id, "words", "state", "kind", "where", "author", updated]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        queue = {"title": "Review queue", "is_queue": True} if _is_queue(request) else {}
        if queue and request.method == "GET":
            with viewers.housekeeping():
                freshness.catch_up()
        return super().changelist_view(request, queue | (extra_context or {}))

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listed = super().get_changelist_instance(request)
        if request.method == "GET":
            freshness.look(listed.result_list)
        return listed

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        if entry := super().get_object(request, object_id, from_field):
            freshness.look([entry])
        return entry

    def get_ordering(self, request: HttpRequest) -> Any:
        return [] if request.GET.get(SEARCH_VAR, "").strip() else self.ordering

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet, search_term: str
    ) -> tuple[QuerySet, bool]:
        if not search_term.strip():
            return queryset, False
        found = _with_id(queryset, search_term)
        found += [hit.entry.pk for hit in search(search_term, queryset, HITS)]
        queryset = queryset.filter(pk__in=found)
        if found and ORDER_VAR not in request.GET:
            ranks = (When(pk=pk, then=rank) for rank, pk in enumerate(found))
            queryset = queryset.order_by(Case(*ranks))
        return queryset, False

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        kind = obj.kind if obj else request.POST.get("kind") or request.GET.get("kind")
        own = [
            (
                one.legend,
                {
                    "fields": list(one.base_fields),
                    "classes": [] if one.of_kind == kind else ["collapse"],
                },
            )
            for one in panels.fields_of(obj)
        ]
        first = ["text", "project", "kind"]
        rest = (None, {"fields": [name for name in DraftForm.base_fields if name not in first]})
        if obj is None:
            return [(None, {"fields": first}), *own, rest]
        return [
            (None, {"fields": ["effect", *first]}),
            *(own if self.has_change_permission(request, obj) else ()),
            rest,
            *((panel.title, {"fields": [panel.render]}) for panel in panels.of(obj)),
            ("About", {"fields": self._shown(self.readonly_fields)}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["effect", *self.readonly_fields, *(panel.render for panel in panels.of(obj))]

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        bases: tuple[type, ...] = (*panels.fields_of(obj), panels.KindFields, EntryForm)
        return super().get_form(request, obj, *args, form=type("EntryForm", bases, {}), **kwargs)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        kind = request.GET.get("kind", Kind.NOTE)
        return super().get_changeform_initial_data(request) | {"kind": kind}

    def submit(self, request: HttpRequest, form: Any, row: Entry | None) -> Entry:
        actor = actor_of(request)
        if row:
            warnings: list[str] = []
            with writing():
                entry = edits.edit(actor, row, form.changes(), form.place(actor), warnings=warnings)
                form.save_fields(actor, entry)
        else:
            began = time.time()
            result = form.add_entry(actor, form.place(actor), form.draft())
            entry, warnings = result.entry, list(result.warnings)
            if not result.created:
                said = (
                    f"That text was remembered already, as {entry.short_id}, so no entry was added."
                )
                if versions.changed_at(entry) < began:
                    raise AisquareError("conflict", said, entry.uid)
                messages.info(request, said)
        for warning in warnings:
            messages.warning(request, warning)
        for conflict in open_conflicts(entry)[:CONFLICTS_SHOWN]:
            named = conflict.kind, conflict.other(entry).short_id, cells.link(conflict, "Settle it")
            messages.warning(request, format_html("It {} {}. {}.", *named))
        return entry

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        """Lead back to the list of the entry's kind, if it has one and no other list was left."""
        response, own = super().response_change(request, obj), panels.fields_of(obj)
        if own and response["Location"] == self.url("changelist"):
            response["Location"] = reverse(own[0].list_url)
        elif own and response["Location"] == self.url("add"):
            response["Location"] += f"?kind={obj.kind}"
        return response

    def buttons(self, row: Entry) -> Iterable[str]:
        return [*(action.name for action in ENTRY_ACTIONS if action.applies(row)), "purge"]

    def history_view(
        self, request: HttpRequest, object_id: str, extra_context: Any = None
    ) -> HttpResponse:
        entry = self.row_or_404(request, object_id)
        if request.method == "POST":
            return self._restore(request, entry) or HttpResponseRedirect(request.path)
        revisions = entry.revisions.order_by("-number")
        page = Paginator(revisions, REVISIONS_PER_PAGE).get_page(request.GET.get("p"))
        return self.page(
            request,
            "admin/memory/entry/history.html",
            f"History of {entry.short_id}",
            entry=entry,
            page=page,
            differences=diffs.of_each(list(page)),
            may_restore=self.has_act_permission(request),
        )

    def _restore(self, request: HttpRequest, entry: Entry) -> HttpResponse | None:
        if not self.has_act_permission(request):
            raise PermissionDenied
        typed = request.POST.get("revision", "")
        number = int(typed) if typed.isdecimal() and len(typed) < 10 else 0
        try:
            with versions.unchanged(request, entry):
                edits.restore(actor_of(request), entry, number)
                audit(request, entry, f"Restored revision {number}.")
        except REFUSALS as problem:
            return self.refuse(request, problem)
        messages.success(request, f"Restored revision {number} of {entry.short_id}.")
        return None

    @admin.display(description="text")
    def words(self, entry: Entry) -> str:
        """Return an excerpt, or all of an entry that gives orders or can be approved here."""
        if entry.kind == Kind.RULE or review_queue.is_waiting(entry):
            return summaries.whole(entry)
        return _described(entry, cells.excerpt(entry.text))

    @admin.display(description="text")
    def whole_words(self, entry: Entry) -> str:
        return summaries.whole(entry)

    @admin.display(description="as it is stored")
    def effect(self, entry: Entry) -> str:
        """Return the pool and effect, and the words too if a button here would vouch for them."""
        is_judged = review_queue.is_waiting(entry) or entry.stale_reason
        return summaries.whole(entry) if is_judged else summaries.effect(entry)

    @admin.display(ordering="status")
    def state(self, entry: Entry) -> str:
        is_unreviewed = entry.status == Status.ACTIVE and review_queue.is_waiting(entry)
        marks = ["unreviewed" if is_unreviewed else entry.status]
        if entry.outcome == "failed":
            marks.append("failed")
        if entry.stale_reason:
            marks.append("stale")
        if entry.pinned:
            marks.append("pinned")
        if entry.local:
            marks.append("local")
        return cells.badges(marks)

    @admin.display(description="pool", ordering="scope")
    def where(self, entry: Entry) -> str:
        return entry.project.name if entry.project else "user pool"

    @admin.display(description="tied to")
    def code(self, entry: Entry) -> str:
        return cells.lines([*entry.tied_to, *filter(None, [_why_stale(entry)])])

    @admin.display(description="written by")
    def written(self, entry: Entry) -> str:
        session = f", in session {entry.session_id}" if entry.session_id else ""
        return f"{entry.author} ({entry.author_kind}), through {entry.source}{session}"

    @admin.display(description="what was done")
    def activity(self, entry: Entry) -> str:
        facts = ", ".join(filter(None, [entry.agent, entry.action, entry.outcome]))
        return cells.verbatim(f"{facts}\nWhy: {entry.why}".strip() if entry.why else facts or "-")

    @admin.display(description="related entries")
    def related(self, entry: Entry) -> str:
        links: list[tuple[str, Any]] = (
            [("Superseded by", entry.successor)] if entry.successor else []
        )
        links += [("Supersedes", old) for old in entry.supersedes.order_by("-pk")[:50]]
        links += [("In conflict:", conflict) for conflict in open_conflicts(entry)]
        return cells.lines(format_html("{} {}", how, cells.link(other)) for how, other in links)


def _is_queue(request: HttpRequest) -> bool:
    return bool(request.GET.get("review"))


def _with_id(entries: QuerySet, typed: str) -> list[int]:
    if not (match := _ID.fullmatch(typed.strip().strip("[]").lower())):
        return []
    either_end = Q(uid__endswith=match[1]) | Q(uid__startswith=f"ctx_{match[1]}")
    # The inner query reads only the index of ids.
    named = Entry.objects.filter(either_end).values("pk")
    return list(entries.filter(pk__in=named).values_list("pk", flat=True)[:HITS])


def _described(entry: Entry, body: str) -> str:
    title = (
        format_html("<strong>{}</strong> ", cells.excerpt(entry.heading)) if entry.heading else ""
    )
    tags = cells.excerpt(" ".join(f"#{tag}" for tag in entry.tags))
    markup = '{}{} <span class="quiet">{}</span>{}'
    return format_html(markup, title, body, tags, _why_stale(entry))


def _why_stale(entry: Entry) -> str:
    return entry.stale_reason and format_html(
        '<div class="quiet">Stale: {}</div>', entry.stale_reason
    )
