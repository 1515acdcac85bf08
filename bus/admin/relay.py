"""Read-only admin pages for a bus that is shared through a team server."""

from django.contrib import admin

from bus.models import Mirror, Outgoing, Performed
from memory.admin import cells
from memory.admin.base import RecordAdmin


@admin.register(Mirror)
class MirrorAdmin(RecordAdmin):
    list_display = ["__str__", "joined_at", "tried_at", "away_since", "away_code"]
    list_filter = ["hangs"]
    search_fields = ["machine", "away_message"]


@admin.register(Outgoing)
class OutgoingAdmin(RecordAdmin):
    list_display = ["__str__", cells.age("created_at", "waits since")]
    list_filter = ["created_at"]
    search_fields = ["session_id"]


@admin.register(Performed)
class PerformedAdmin(RecordAdmin):
    list_display = ["id", "project_id", cells.age("created_at", "performed")]
    list_filter = ["created_at"]
    search_fields = ["id", "project_id"]
