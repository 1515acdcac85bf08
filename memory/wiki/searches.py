"""Offers wiki pages to the site's search."""

from urllib.parse import urlencode

from django.db.models import QuerySet
from django.urls import reverse

from memory.models import Entry, Kind, Status
from memory.search import matching
from memory.search.sources import SearchResult, SearchSource
from memory.wiki.lookup import Wiki
from memory.wiki.models import Page


class PageSource(SearchSource):
    name, position = "pages", 20
    date_field, facet_field = "updated_at", "page__type"
    entry_kind = Kind.PAGE

    @property
    def wiki(self) -> Wiki:
        return Wiki(self.here.actor, self.here.place)

    def rows(self) -> QuerySet[Entry]:
        return self.wiki.entries().filter(status=Status.ACTIVE)

    def ranks(self, rows: QuerySet[Entry]) -> dict[int, matching.Rank]:
        """Put first any page that has exactly this name."""
        called = rows.filter(pk__in=[page.pk for page in self.wiki.called(self.query.typed).pages])
        named = dict.fromkeys(called.values_list("pk", flat=True), matching.NAMED)
        return matching.of_entries(self.query, rows) | named

    def results(self, rows: list[Entry]) -> list[SearchResult]:
        pages = Page.objects.only("slug", "type").in_bulk([entry.pk for entry in rows])
        return [self._result(entry, pages[entry.pk]) for entry in rows if entry.pk in pages]

    def _result(self, entry: Entry, page: Page) -> SearchResult:
        path = reverse("wiki:read", args=[page.pk, page.slug])
        url = f"{path}?{urlencode({'project': self.here.place.project.pk})}"
        said = self.query.excerpt(entry.text)
        return SearchResult(entry, url, entry.title, said, entry.updated_at, [page.type])


SOURCES = [PageSource]
