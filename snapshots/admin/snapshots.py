"""Shows snapshots and onboarded files in the admin."""

from django.contrib import admin

from memory.admin import cells, filters
from memory.admin.base import RecordAdmin
from snapshots import descriptions
from snapshots.models import Seed, Snapshot


@admin.register(Snapshot)
class SnapshotAdmin(RecordAdmin):
    prefetched = ("project",)
    list_display = ["root", "branch", "status", "file_count", cells.age("checked_at", "checked")]
    list_filter = [filters.ByProject, "status", "redaction"]
    search_fields = ["root", "branch", "head_sha"]
    search_help_text = "Part of a folder, a branch or a commit."
    fields = [
        *("project", "root", "branch", "head_sha", "status", "contents", "folder"),
        *("redaction", "profile", "generated_at", "checked_at"),
    ]

    def contents(self, row: Snapshot) -> str:
        return descriptions.summary(row)


@admin.register(Seed)
class SeedAdmin(RecordAdmin):
    prefetched = ("project",)
    list_display = ["file", "project", cells.age("created_at", "onboarded")]
    list_filter = [filters.ByProject]
    search_fields = ["file"]
    search_help_text = "Part of a file's name."
    fields = ["project", "file", "created_at"]
