"""Read-only admin pages for edits, runs of checks, offers and tokens."""

from django.contrib import admin

from bus.models import CheckRun, Edit, Offer, TokenUse, TranscriptCursor
from memory.admin import cells, filters
from memory.admin.base import RecordAdmin


@admin.register(Edit)
class EditAdmin(RecordAdmin):
    prefetched = ("session", "task", "project")
    list_display = ["path", "session", "task", "project", cells.age("edited_at", "edited")]
    list_filter = [filters.ByProject, "edited_at"]
    search_fields = ["path", "checkout", "session__id", "task__uid"]


@admin.register(CheckRun)
class CheckRunAdmin(RecordAdmin):
    prefetched = ("session", "task")
    list_display = ["__str__", "task", "session", "passed", cells.age("ran_at", "ran")]
    list_filter = ["passed", "ran_at"]
    search_fields = ["commit", "session__id", "task__uid", "task__title"]


@admin.register(Offer)
class OfferAdmin(RecordAdmin):
    prefetched = ("session", "task")
    list_display = ["__str__", "round", "reserves", cells.age("created_at", "offered")]
    list_filter = ["reserves", "created_at"]
    search_fields = ["session__id", "task__uid", "task__title"]


@admin.register(TokenUse)
class TokenUseAdmin(RecordAdmin):
    prefetched = ("session", "task")
    list_display = ["__str__", "cached", "output", "session", "task", cells.age("used_at", "used")]
    list_filter = ["used_at"]
    search_fields = ["session__id", "task__uid", "task__title"]


@admin.register(TranscriptCursor)
class TranscriptCursorAdmin(RecordAdmin):
    prefetched = ("session",)
    list_display = ["path", "session", "offset", cells.age("read_at", "read")]
    list_filter = ["read_at"]
    search_fields = ["path", "session__id"]
