"""List filters for the bus's admin pages."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from bus.models import OPEN, Session
from memory.admin.filters import ByProject


class ByBus(ByProject):
    """Filters by bus, which has the same id as its project."""

    field = "bus_id"


class ByLife(admin.SimpleListFilter):
    title = "presence"
    parameter_name = "live"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Live"), ("no", "Ended or silent")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        if not self.value():
            return queryset
        keep = queryset.filter if self.value() == "yes" else queryset.exclude
        return keep(pk__in=Session.objects.live().values("pk"))


class ByApproval(admin.SimpleListFilter):
    title = "approval"
    parameter_name = "approval"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("awaited", "Awaited")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        awaited = Q(untrusted_source__gt="") | Q(check_source__gt="")
        return queryset.filter(awaited, status__in=OPEN) if self.value() else queryset
