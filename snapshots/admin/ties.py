"""Shows the ties between entries and code in the admin."""

from django.contrib import admin

from memory.admin import cells, filters
from memory.admin.base import RecordAdmin
from snapshots.models import Tie


@admin.register(Tie)
class TieAdmin(RecordAdmin):
    prefetched = ("entry",)
    list_display = ["__str__", "of_entry", "watches", "reason", cells.age("taken_at", "tied")]
    list_filter = [filters.ByProject, "watches"]
    search_fields = ["path", "symbol", "entry__uid"]
    search_help_text = "A path, a symbol or an entry's id."
    fields = [
        *("of_entry", "path", "symbol", "first_path", "watches", "reason"),
        *("checkout", "commit", "taken_at", "checked_at"),
    ]

    @admin.display(description="entry")
    def of_entry(self, tie: Tie) -> str:
        return cells.link(tie.entry)
