"""The admin page for entries' vectors."""

from django.contrib import admin

from memory.admin import filters, menu
from memory.admin.base import RecordAdmin
from memory.embeddings.models import Vector


@admin.register(Vector)
class VectorAdmin(RecordAdmin):
    prefetched = ("entry",)
    list_display = ["__str__", "entry", "model", "revision"]
    list_filter = [filters.common("model")]
    search_fields = ["entry__uid"]


menu.MEMORY.add(more=[Vector])
