"""The admin page of distilled events."""

from django.contrib import admin

from bus.admin.filters import ByBus
from bus.models import Distillate
from memory.admin import cells
from memory.admin.base import RecordAdmin


@admin.register(Distillate)
class DistillateAdmin(RecordAdmin):
    prefetched = ("event", "entry")
    list_display = ["__str__", "kept_as", "outcome", "page_due", "page_tries"]
    list_filter = [ByBus, "outcome", "page_due"]
    search_fields = ["event__uid", "entry__uid"]
    search_help_text = "The id of an event or of an entry."
    fields = ["event", "kept_as", "outcome", "page_due", "page_tries"]

    def kept_as(self, row: Distillate) -> str:
        return cells.link(row.entry) if row.entry else "purged"
