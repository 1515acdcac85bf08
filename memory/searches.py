"""Offers entries to the site's search."""

from django.db.models import QuerySet
from django.urls import reverse

from memory.entries import selectors
from memory.models import Entry, Status
from memory.projects import freshness
from memory.search import matching, sources
from memory.search.sources import SearchResult, SearchSource


class EntrySource(SearchSource):
    name, position = "entries", 10
    date_field, facet_field = "updated_at", "kind"

    def rows(self) -> QuerySet[Entry]:
        filters = selectors.EntryFilters()
        among = selectors.searched(self.here.actor, self.here.place.project, filters)
        return among.exclude(kind__in=[source.entry_kind for source in sources.installed()])

    def ranks(self, rows: QuerySet[Entry]) -> dict[int, matching.Rank]:
        return matching.of_entries(self.query, rows)

    def results(self, rows: list[Entry]) -> list[SearchResult]:
        freshness.look(rows, self.here.place)
        return list(map(self._result, rows))

    def _result(self, entry: Entry) -> SearchResult:
        pinned = "pinned " if entry.pinned else ""
        what = f"{pinned}{entry.pool} {entry.kind} by {entry.shown_author}"
        marks = [entry.short_id, what, *(f"#{tag}" for tag in entry.tags[:5])]
        if entry.status != Status.ACTIVE:
            marks.append(entry.status)
        if entry.stale_reason:
            marks.append(f"stale: {entry.stale_reason}")
        url = reverse("admin:memory_entry_change", args=[entry.pk])
        said = self.query.excerpt(Entry.words_of("", entry.text, entry.why))
        return SearchResult(entry, url, entry.heading, said, entry.updated_at, marks)


SOURCES = [EntrySource]
