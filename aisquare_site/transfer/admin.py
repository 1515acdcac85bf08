"""The admin pages for connectors and imported items."""

from collections.abc import Iterable

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from aisquare_site.transfer.connectors import schedule
from aisquare_site.transfer.models import Connector, Provenance
from memory.admin import bulk, cells, filters, menu
from memory.admin.base import RecordAdmin


@admin.action(description="Run now", permissions=["act"])
def run(model_admin: RecordAdmin, request: HttpRequest, queryset: QuerySet) -> None:
    bulk.each(request, bulk.selection(queryset), "Queued", schedule.bring_forward)


@admin.register(Connector)
class ConnectorAdmin(RecordAdmin):
    prefetched = ("project",)
    list_display = [
        *("name", "kind", "target", "project", "health"),
        cells.age("last_run_at", "last run"),
    ]
    list_filter = [filters.ByProject, filters.common("kind"), "last_run_at"]
    search_fields = ["name", "target", "error"]
    fields = [
        *("name", "kind", "target", "project", "options", "health", "error", "warnings"),
        *("last_run_at", "changes", "last_success_at", "next_run_at", "every"),
    ]
    actions = [run]

    def buttons(self, row: Connector) -> Iterable[str]:
        return ["run"]


@admin.register(Provenance)
class ProvenanceAdmin(RecordAdmin):
    list_display = ["uid", "source", "path", cells.age("imported_at", "imported")]
    list_filter = [filters.common("source"), "imported_at"]
    search_fields = ["uid", "source", "path"]


menu.MEMORY.add([Connector], more=[Provenance])
