"""The admin's pages for projects, prompts and the other tables that only services write."""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html

from memory.access.roles import Capability
from memory.admin import cells, diffs, filters
from memory.admin.base import RecordAdmin, ServiceAdmin
from memory.admin.forms import ProjectForm
from memory.admin.purge import purge
from memory.models import Checkout, Entry, Pause, Project, Prompt, Receipt, Revision, Tag
from memory.projects import places

CREATED = cells.age("created_at", "when")


@admin.register(Project)
class ProjectAdmin(ServiceAdmin):
    view_needs = Capability.READ
    form = ProjectForm
    ordering = ["name", "pk"]
    list_display = ["name", "root", "contents", cells.age("created_at", "first seen")]
    list_filter = ["created_at"]
    search_fields = ["id", "name", "root"]
    fields = ["name", "linked_repos", "id", "root", "contents", "created_at"]
    readonly_fields = ["id", "root", "contents", "created_at"]
    for_host = ("root", "linked_repos", "contents")

    def has_add_permission(self, request: HttpRequest) -> bool:
        """Deny adding: a project is made when a command or a hook first writes in its folder."""
        return False

    def submit(self, request: HttpRequest, form: ProjectForm, row: Project) -> Project:
        return places.edit(row, **form.cleaned_data)

    def contents(self, project: Project) -> str:
        links = (
            cells.list_link(model, str(model._meta.verbose_name_plural), project=project.pk)
            for model in (Entry, Prompt, Checkout)
        )
        return format_html("{} · {} · {}", *links)


@admin.register(Checkout)
class CheckoutAdmin(RecordAdmin):
    prefetched = ("project",)
    list_display = ["path", "project", "remote"]
    list_filter = [filters.ByProject]
    search_fields = ["path", "remote"]


@admin.register(Prompt)
class PromptAdmin(RecordAdmin):
    view_needs = Capability.READ
    act_needs = Capability.WRITE
    prefetched = ("project",)
    list_display = [cells.short_id, "words", "project", "source", CREATED]
    list_filter = [filters.ByProject, filters.common("source", "agent"), "created_at"]
    search_fields = ["text", "uid", "session_id"]
    fields = ["whole_text", "uid", "project", "source", "session_id", "created_at"]
    actions = [purge]

    def buttons(self, row: Prompt) -> Iterable[str]:
        return ["purge"]

    @admin.display(description="text")
    def words(self, prompt: Prompt) -> str:
        return cells.excerpt(prompt.text)

    @admin.display(description="text")
    def whole_text(self, prompt: Prompt) -> str:
        return cells.verbatim(prompt.text)


@admin.register(Pause)
class PauseAdmin(RecordAdmin):
    list_display = ["__str__", "author_kind", cells.age("began_at", "began"), "ends_at"]
    list_filter = ["reach", "stopped", "began_at"]
    search_fields = ["target"]


@admin.register(Revision)
class RevisionAdmin(RecordAdmin):
    view_needs = Capability.READ
    prefetched = ("entry",)
    list_display = ["__str__", "words", "of_entry", "author", CREATED]
    list_filter = [filters.common("action"), filters.common("author"), "created_at"]
    search_fields = ["text", "entry__uid", "session_id"]
    fields = [
        "of_entry",
        "number",
        "action",
        "author",
        "session_id",
        "created_at",
        "change",
        "text",
    ]

    @admin.display(description="text")
    def words(self, revision: Revision) -> str:
        return cells.excerpt(revision.text)

    @admin.display(description="history of")
    def of_entry(self, revision: Revision) -> str:
        url = reverse("admin:memory_entry_history", args=[revision.entry_id])
        return format_html('<a href="{}">{}</a>', url, cells.short_id(revision.entry))

    def change(self, revision: Revision) -> Any:
        before = revision.entry.revisions.filter(number__lt=revision.number).last()
        difference = diffs.between(before, revision)
        return render_to_string("admin/memory/difference.html", {"difference": difference})


@admin.register(Tag)
class TagAdmin(RecordAdmin):
    view_needs = Capability.READ
    prefetched = ("entry",)
    list_display = ["name", "entry", "all_entries"]
    list_filter = [filters.common("name")]
    search_fields = ["name"]

    def all_entries(self, tag: Tag) -> str:
        return cells.list_link(Entry, "with this tag", tag=tag.name)


@admin.register(Receipt)
class ReceiptAdmin(RecordAdmin):
    ordering = ["-created_at"]
    list_display = ["call_id", "exit_code", CREATED]
    list_filter = ["created_at"]
    search_fields = ["call_id"]
    # What a command printed is for its caller.
    exclude = ["stdout", "stderr"]
