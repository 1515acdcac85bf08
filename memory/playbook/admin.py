"""The admin pages for rules' evidence and scores."""

from django.contrib import admin

from memory.access.roles import Capability
from memory.admin import cells, filters, menu, panels
from memory.admin.base import RecordAdmin
from memory.models import Entry, Kind
from memory.playbook import charts
from memory.playbook.models import Evidence, Marker, Score


@admin.register(Evidence)
class EvidenceAdmin(RecordAdmin):
    prefetched = ("entry",)
    list_display = ["__str__", "entry", "why", "author", "source", cells.age("created_at", "when")]
    list_filter = ["verdict", filters.common("source"), "created_at"]
    search_fields = ["reason", "session_id", "entry__uid", "entry__text"]

    @admin.display(description="reason")
    def why(self, evidence: Evidence) -> str:
        return cells.excerpt(evidence.reason)


@admin.register(Score)
class ScoreAdmin(RecordAdmin):
    view_needs = Capability.READ
    prefetched = ("entry",)
    list_display = ["entry", "helpful", "harmful", cells.age("judged_at", "judged")]
    list_filter = ["promoted", "judged_at"]
    search_fields = ["entry__uid", "entry__text"]


@admin.register(Marker)
class MarkerAdmin(RecordAdmin):
    prefetched = ("entry",)
    list_display = ["__str__", "entry"]
    list_filter = ["helpful"]
    search_fields = ["entry__uid", "entry__text"]


@panels.register("Evidence", applies=lambda entry: entry.kind == Kind.RULE)
def confidence(entry: Entry) -> str:
    return charts.panel(entry)


menu.section("Rules and skills", 30).add([Evidence], more=[Score, Marker])
