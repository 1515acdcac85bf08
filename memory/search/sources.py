"""Searches all kinds of record at once. An app offers its own as `SOURCES` in its `searches`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from memory import discovery
from memory.core.iterables import batches
from memory.projects.scope import Scope
from memory.search.matching import Query, Rank


@dataclass(frozen=True)
class SearchResult:
    """One record, as a list of results shows it."""

    record: Any
    url: str
    title: str
    excerpt: str
    at: datetime
    marks: list[str] = field(default_factory=list)


class SearchSource(ABC):
    """One kind of record that can be searched. It is made anew for each search."""

    name: str
    # Sources are listed by this number.
    position: int
    # The fields by which results are filtered: a date, and one with a few values.
    date_field: str
    facet_field: str
    # The kind of entry that this source finds, and the source of entries therefore leaves out.
    entry_kind = ""

    def __init__(self, here: Scope, query: Query) -> None:
        self.here, self.query = here, query

    @abstractmethod
    def rows(self) -> QuerySet[Any]:
        """Return all that the viewer may find in this project."""

    @abstractmethod
    def ranks(self, rows: QuerySet[Any]) -> dict[int, Rank]:
        """Return the rank of each of `rows` that matches, by primary key."""

    @abstractmethod
    def results(self, rows: list[Any]) -> list[SearchResult]:
        """Describe the rows that are about to be shown."""


@dataclass
class SearchHits:
    """The primary keys of all that one source found, best first."""

    source: SearchSource
    keys: list[int]

    def results(self, keys: Sequence[int]) -> list[SearchResult]:
        """Describe some of the hits, such as one page of them."""
        rows = self._table.in_bulk(keys)
        return self.source.results([rows[key] for key in keys if key in rows])

    def by_facet(self) -> dict[str, list[int]]:
        """Group the keys by their facet, the largest group first."""
        values: dict[int, str] = {}
        for batch in batches(self.keys):
            values.update(
                self._table.filter(pk__in=batch).values_list("pk", self.source.facet_field)
            )
        groups: dict[str, list[int]] = {}
        for key in self.keys:
            if values.get(key):
                groups.setdefault(values[key], []).append(key)
        return dict(sorted(groups.items(), key=lambda group: -len(group[1])))

    @property
    def _table(self) -> QuerySet[Any]:
        # The keys have passed the source's filter, with which SQLite would scan the whole project.
        rows: QuerySet[Any] = self.source.rows().model.objects.all()
        return rows


def installed() -> list[type[SearchSource]]:
    offered = (source for module in discovery.modules("searches") for source in module.SOURCES)
    return sorted(offered, key=lambda source: source.position)


def search(
    here: Scope,
    typed: str,
    since: datetime | None = None,
    among: Sequence[type[SearchSource]] = (),
) -> tuple[Query, list[SearchHits]]:
    """Return each source's hits. While there are none, ask for less, as the query then says."""
    query = Query(typed)
    while True:
        found = [_hits(source(here, query), since) for source in among or installed()]
        if any(hits.keys for hits in found) or not (looser := query.looser()):
            return query, found
        query = looser


def _hits(source: SearchSource, since: datetime | None) -> SearchHits:
    rows = source.rows().filter(**{f"{source.date_field}__gte": since} if since else {})
    ranks = source.ranks(rows) if source.query.words else {}
    return SearchHits(source, sorted(ranks, key=lambda pk: (ranks[pk], pk), reverse=True))
