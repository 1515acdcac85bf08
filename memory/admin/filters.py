"""Admin list filters whose size and cost do not grow with the table."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from memory.access import viewers
from memory.core import text
from memory.entries import review_queue
from memory.models import Pool, Project, Tag

OFFERED = 12
SAMPLED_ROWS = 2_000


class CommonValuesFilter(admin.SimpleListFilter):
    """Offers the values that are most common in recent rows, and a box for any other."""

    template = "admin/memory/common_filter.html"
    field: str

    def values(self, model_admin: Any) -> QuerySet:
        rows: QuerySet = model_admin.model.objects.order_by("-pk")
        return rows.values_list(self.field, flat=True)

    def labelled(self, values: list[str]) -> list[tuple[str, str]]:
        return [(value, text.shorten(value, 40)) for value in values]

    def matching(self, value: str) -> Q:
        return Q(**{self.field: value})

    def value(self) -> str | None:
        return text.one_line(super().value() or "")[:255] or None

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        recent = list(self.values(model_admin)[:SAMPLED_ROWS])
        seen = Counter(filter(None, recent))
        self.has_more = len(seen) > OFFERED or len(recent) == SAMPLED_ROWS
        values = {value for value, _ in seen.most_common(OFFERED)} | {self.value()}
        offered = self.labelled([value for value in values if value])
        return sorted(offered, key=lambda choice: choice[1].casefold())

    def has_output(self) -> bool:
        return self.has_more or super().has_output()

    def choices(self, changelist: Any) -> Iterator[Any]:
        own = self.parameter_name
        self.other_parameters = [item for item in changelist.params.items() if item[0] != own]
        return super().choices(changelist)

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        value = self.value()
        return queryset.filter(self.matching(value)) if value else queryset


def common(field: str, title: str = "") -> type[CommonValuesFilter]:
    """Return a CommonValuesFilter for a field."""
    title = title or field
    return type(
        "Common", (CommonValuesFilter,), {"field": field, "title": title, "parameter_name": field}
    )


class ByProject(CommonValuesFilter):
    title = parameter_name = "project"
    field = "project_id"

    def labelled(self, values: list[str]) -> list[tuple[str, str]]:
        names = dict(Project.objects.filter(pk__in=values).values_list("pk", "name"))
        uses = Counter(names.values())
        labels = {
            pk: f"{name} ({pk[-8:]})" if uses[name] > 1 else name for pk, name in names.items()
        }
        if viewers.is_guest():
            values = [value for value in values if value in labels or value == self.value()]
        return [(value, labels.get(value, value)) for value in values]

    def matching(self, value: str) -> Q:
        named = Project.objects.filter(Q(pk=value) | Q(name__iexact=value))
        return Q(**{f"{self.field}__in": list(named.values_list("pk", flat=True))})


class ByTag(CommonValuesFilter):
    title = parameter_name = "tag"

    def values(self, model_admin: Any) -> QuerySet:
        return Tag.objects.order_by("-pk").values_list("name", flat=True)

    def matching(self, value: str) -> Q:
        return Q(pk__in=Tag.objects.filter(name=value.casefold()).values("entry_id"))


class ByPool(admin.SimpleListFilter):
    title = parameter_name = "pool"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return Pool.choices

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        pool = self.value()
        return queryset.filter(project__isnull=pool == Pool.USER) if pool else queryset


class ByReview(admin.SimpleListFilter):
    title = parameter_name = "review"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("waiting", "Waiting for review"), ("stale", "Stale")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        if self.value() == "stale":
            return queryset.filter(review_queue.STALE)
        return (
            queryset.filter(review_queue.WAITING | review_queue.STALE) if self.value() else queryset
        )
