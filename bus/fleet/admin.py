"""Read-only admin pages for the fleet's records."""

from django.contrib import admin

from bus.fleet.models import Fleet, FleetAgent, Merge
from memory.admin import cells, menu
from memory.admin.base import RecordAdmin


@admin.register(Merge)
class MergeAdmin(RecordAdmin):
    prefetched = ("task",)
    list_display = ["__str__", "task", "target", cells.age("updated_at", "updated")]
    list_filter = ["state", "updated_at"]
    search_fields = ["commit", "target", "task__uid", "task__title"]


@admin.register(Fleet)
class FleetAdmin(RecordAdmin):
    list_display = ["__str__", "root", "into", "tokens", "started_at", "stopped_at"]
    list_filter = ["started_at"]
    search_fields = ["uid", "root", "request"]


@admin.register(FleetAgent)
class FleetAgentAdmin(RecordAdmin):
    prefetched = ("fleet",)
    list_display = ["name", "fleet", "client", "state", "restarts", "trouble"]
    list_filter = ["state", "client"]
    search_fields = ["name", "folder", "fleet__uid"]


menu.section("Team", 20).add(more=[Fleet, FleetAgent, Merge])
