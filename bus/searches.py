"""Offers tasks to the site's search."""

from urllib.parse import urlencode

from django.db.models import QuerySet
from django.urls import reverse

from bus import context
from bus.models import Task
from bus.tasks import selectors
from memory.search import matching
from memory.search.sources import SearchResult, SearchSource


class TaskSource(SearchSource):
    name, position = "tasks", 30
    date_field, facet_field = "updated_at", "status"

    def rows(self) -> QuerySet[Task]:
        return selectors.of(context.at(self.here.actor, self.here.place).bus)

    def ranks(self, rows: QuerySet[Task]) -> dict[int, matching.Rank]:
        query, ref, ranks = self.query, self.query.as_id, {}
        for pk, uid, key, title, detail in rows.values_list("pk", "uid", "key", "title", "detail"):
            if key == query.typed or (ref and uid.endswith(ref)):
                ranks[pk] = matching.NAMED
            elif rank := query.rank(title, detail):
                ranks[pk] = rank
        return ranks

    def results(self, rows: list[Task]) -> list[SearchResult]:
        board = f"{reverse('board:page')}?{urlencode({'project': self.here.place.project.pk})}"
        return [
            SearchResult(
                task,
                f"{board}#task/{task.uid}",
                task.title,
                self.query.excerpt(task.detail),
                task.updated_at,
                [task.short_id, task.status],
            )
            for task in rows
        ]


SOURCES = [TaskSource]
