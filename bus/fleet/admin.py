"""Read-only admin pages for the fleet's records."""

from django.contrib import admin

from bus.fleet.models import Merge
from memory.admin import cells, menu
from memory.admin.base import RecordAdmin


@admin.register(Merge)
class MergeAdmin(RecordAdmin):
    prefetched = ("task",)
    list_display = ["__str__", "task", "target", cells.age("updated_at", "updated")]
    list_filter = ["state", "updated_at"]
    search_fields = ["commit", "target", "task__uid", "task__title"]


menu.section("Team", 20).add(more=[Merge])
