from django.contrib import admin

from aisquare_site.transfer.models import Provenance
from memory.admin import cells, filters
from memory.admin.base import RecordAdmin


@admin.register(Provenance)
class ProvenanceAdmin(RecordAdmin):
    list_display = ["uid", "source", "path", cells.age("imported_at", "imported")]
    list_filter = [filters.common("source"), "imported_at"]
    search_fields = ["uid", "source", "path"]
