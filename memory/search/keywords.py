"""Searches entries by keywords alone."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from memory import serializers
from memory.models import Entry
from memory.projects import freshness, places
from memory.search import documents, indexes, terms

# This many extra entries are read, since they may outrank a stale one.
RUNNERS_UP = 10


@dataclass(frozen=True)
class KeywordHit:
    entry: Entry
    score: float

    def as_json(self) -> dict[str, Any]:
        return {**serializers.entry(self.entry), "score": float(f"{self.score:.4g}")}


def search(
    question: str, among: QuerySet[Entry], limit: int, place: places.Place | None = None
) -> list[KeywordHit]:
    """Return entries that hold the question's words and, if there is room, words that start so.

    With `place`, staleness is checked against that checkout. Without it, the stored marks count.
    """
    words = terms.query_terms(question)
    if not words:
        return []
    characters = [word for word in words if documents.is_beginning(word)]
    scores = indexes.of_entries().best(words, characters, among, limit + RUNNERS_UP)
    beginnings = [terms.beginning(word) for word in words if len(word) > 1]
    if len(scores) < limit and beginnings:
        ceiling = min(scores.values(), default=float("inf"))
        for pk, score in indexes.of_entries().best([], beginnings, among, limit).items():
            if len(scores) < limit:
                scores.setdefault(pk, min(score, ceiling))
    # Automatic activity takes the room that is left.
    ceiling = min(scores.values(), default=float("inf")) / 2
    for pk, score in indexes.best_of_log(words, among, limit - len(scores)).items():
        scores[pk] = min(score, ceiling)
    entries = Entry.objects.in_bulk(scores)
    if place:
        freshness.look(entries.values(), place)
    found = [(entries[pk], score) for pk, score in scores.items() if pk in entries]
    hits = [KeywordHit(entry, freshness.weighed(entry, score)) for entry, score in found]
    return sorted(hits, key=lambda hit: -hit.score)[:limit]
