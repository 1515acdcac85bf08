"""The admin's pages for what sessions are sent, and its changes to other packages' pages."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.core.exceptions import PermissionDenied
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import URLPattern, path
from django_q import admin as jobs

from aisquare_site.agents.adapters.registry import AGENTS
from aisquare_site.agents.briefing import compose, previews, sent_items
from bus import context
from bus.models import Event, Task
from bus.models.sessions import short_session
from memory.admin import cells, filters, menu
from memory.admin.base import ReadOnly, RecordAdmin, actor_of
from memory.admin.forms import ProjectField
from memory.core import ids, limits, text
from memory.models import Entry, Injection
from memory.projects import places, scope
from memory.store import failures
from memory.store.failures import REFUSALS
from memory.web import surroundings


class PreviewForm(forms.Form):
    project = ProjectField(required=False, empty_label="The server's own")
    role = forms.CharField(
        required=False,
        max_length=limits.NAME_CHARS,
        widget=forms.TextInput({"placeholder": "planner, coder, runner…"}),
    )
    agent = forms.ChoiceField(
        required=False, choices=[("", "Any"), *((name, a.title) for name, a in AGENTS.items())]
    )


@admin.register(Injection)
class InjectionAdmin(RecordAdmin):
    prefetched = ("project",)
    list_display = [
        "trigger",
        "session",
        "project",
        "size",
        "budget",
        "item_count",
        cells.age("created_at", "when"),
    ]
    list_filter = [
        filters.ByProject,
        filters.common("session_id", "session"),
        filters.common("trigger"),
        "created_at",
    ]
    search_fields = ["session_id", "items"]
    search_help_text = "The id of a session, or of an entry or task that was sent."
    fields = ["session", "project", "trigger", "created_at", "size", "budget", "contents"]

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.preview_view)
        return [path("preview/", view, name="briefing_preview"), *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        response = super().changelist_view(request, {"title": "What sessions were sent"})
        context = getattr(response, "context_data", None) or {}
        if listed := context.get("cl"):
            total = listed.queryset.aggregate(size=Sum("size", default=0))["size"]
            context["subtitle"] = f"{total:,} bytes in {text.count(listed.result_count, 'message')}"
        return response

    def preview_view(self, request: HttpRequest) -> HttpResponse:
        if not request.user.has_perm("memory.view_entry"):
            raise PermissionDenied
        form, shown = PreviewForm(surroundings.query_with_project(request)), {}
        if form.is_valid():
            try:
                shown = _preview(request, **form.cleaned_data)
            except REFUSALS as problem:
                form.add_error(None, failures.explain(problem).message)
        return self.page(request, "admin/bus/preview.html", "Briefing preview", form=form, **shown)

    @admin.display(ordering="session_id")
    def session(self, sent: Injection) -> str:
        if not sent.session_id:
            return "none"
        return cells.list_link(
            Injection, short_session(sent.session_id), session_id=sent.session_id
        )

    @admin.display(description="items")
    def item_count(self, sent: Injection) -> int:
        return len(sent.items)

    def contents(self, sent: Injection) -> str:
        return _contents(sent)


def _preview(request: HttpRequest, project: Any, role: str, agent: str) -> dict[str, Any]:
    actor = actor_of(request)
    place = places.place_of(project) if project else scope.place_for(actor)
    briefing = compose.briefing(previews.as_if(context.at(actor, place), role=role, agent=agent))
    size, items = text.size(briefing.text), [item.as_json() for item in briefing.items]
    return {
        "briefing": briefing,
        "size": size,
        "summary": f"{size:,} of at most {briefing.budget:,} bytes, in {place.project.name}",
        "contents": _contents(Injection(items=items, left_out=briefing.left_out)),
    }


def _contents(sent: Injection) -> str:
    rows = sent_items.items_of(sent)
    uids = [item["id"] for item in rows]
    uids += [uid for part in sent.left_out for uid in part.get("ids", ())]
    stored = {
        row.uid: row for model in (Entry, Task, Event) for row in model.objects.filter(uid__in=uids)
    }
    for item in rows:
        label, row = f"{ids.short(item['id'])} {sent_items.label(item)}", stored.get(item["id"])
        item["link"] = cells.link(row, label) if row else label
    left_out = [
        part | {"links": [cells.link(stored[uid]) for uid in part.get("ids", ()) if uid in stored]}
        for part in sent.left_out
    ]
    return render_to_string("admin/bus/contents.html", {"rows": rows, "left_out": left_out})


# django-q2 calls them tasks, which here are work on the bus. They are read-only because
# a job names a function to call, so a form for one would run whatever was typed.
for model, name in (
    (jobs.Schedule, "scheduled job"),
    (jobs.Success, "finished job"),
    (jobs.Failure, "failed job"),
    (jobs.OrmQ, "queued job"),
):
    model._meta.verbose_name, model._meta.verbose_name_plural = name, f"{name}s"
    stock = type(admin.site.get_model_admin(model))
    admin.site.unregister(model)
    admin.site.register(model, type(stock.__name__, (ReadOnly, stock), {}))

# Nothing grants rights by group.
admin.site.unregister(auth_admin.Group)  # type: ignore[attr-defined]


menu.section("Team", 20).add([Injection])
menu.section("Background jobs", 80).add(
    [jobs.Failure], more=[jobs.OrmQ, jobs.Success, jobs.Schedule]
)
