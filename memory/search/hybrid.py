"""Ranks entries by one score from their words and their meaning."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import QuerySet

from memory import serializers
from memory.core import limits
from memory.models import Entry
from memory.search import indexes, terms
from memory.search.bm25 import NO_MATCH, Corpus, Scorer, WordMatch
from memory.search.meaning import MeaningIndex, Similarity

# The factor for the score of activity that nobody saved on purpose.
AUTOMATIC_WEIGHT = 0.5


@dataclass(frozen=True)
class Threshold:
    """A minimum score that rises with the number of entries, as chance matches do."""

    lowest: float
    step: float
    highest: float

    def among(self, entries: int) -> float:
        """Return the minimum score among this many entries."""
        return min(self.lowest + self.step * math.log(entries + 1), self.highest)


# The weight of the keyword score, beside a closeness in meaning of up to 1.
WORDS_WEIGHT = 0.5
# Below this, closeness alone is no reason to show an entry.
RELATED = Threshold(0.1, 0.025, 0.3)
CANDIDATES, FEW_CANDIDATES = 50, 20
POSTINGS = 12_000


@dataclass(frozen=True)
class RankedEntry:
    """An entry with its score, and the reasons for it."""

    entry: Entry
    score: float
    match: WordMatch = NO_MATCH
    # None where the model is off, has not seen the entry yet, or cannot read its script.
    closeness: float | None = None
    remarks: tuple[str, ...] = ()

    @property
    def why(self) -> str:
        reasons = []
        if self.match.words:
            reasons.append(f"holds {', '.join(self.match.words)}")
        if self.match.near:
            reasons.append(f"holds words like {', '.join(self.match.near)}")
        if self.closeness is not None and self.closeness >= RELATED.lowest:
            reasons.append(f"close in meaning ({self.closeness:.2f})")
        return "; ".join([*reasons, *self.remarks])

    def with_remark(self, remark: str, score: float) -> "RankedEntry":
        return replace(self, score=score, remarks=(*self.remarks, remark))

    def as_json(self) -> dict[str, Any]:
        found = {"score": float(f"{self.score:.4g}"), "why": self.why}
        return {**serializers.entry(self.entry), **found, "entry_why": self.entry.why or None}


def blend(match: WordMatch, closeness: float | None) -> float:
    """Combine a keyword match and a closeness in meaning into one score.

    A text with no vector is given the closeness that usually goes with its keyword score.
    """
    if closeness is None:
        closeness = match.score and min(0.25 + 0.7 * match.score, 0.8)
    return max(closeness, 0) + WORDS_WEIGHT * match.score


def rank(
    question: str,
    among: QuerySet[Entry],
    limit: int,
    matrix: MeaningIndex | None,
    unindexed: Sequence[Entry] = (),
    *,
    few: bool = False,
) -> list[RankedEntry]:
    """Return the entries of `among` that fit a question, best first, and more than `limit`.

    `unindexed` are unsaved entries to rank too. `few` says that `among` is a small share of the
    store, such as its rules.
    """
    words, wanted = terms.query_terms(question), limit + (FEW_CANDIDATES if few else CANDIDATES)
    corpus = Corpus.of_index(words)
    pks = _among_few(words, among, wanted) if few else _by_words(words, corpus, among, wanted)
    pks.update(indexes.best_of_log(words, among, limit))
    closeness = matrix.closeness(question) if matrix else None
    related = RELATED.among(corpus.texts)
    if closeness:
        pks |= _by_meaning(closeness, related, among, wanted)
    entries = Entry.objects.select_related("superseded_by").in_bulk(pks)
    indexed = indexes.of_entries().words_of(entries, limits.TEXT_CHARS * 3)
    loose = [(entry, terms.words(f"{entry.heading} {entry.text}")) for entry in unindexed]
    _count_in(corpus, words, [text for _, text in loose])

    asked, found = Scorer(words, corpus), []
    for entry, text in [*((e, indexed.get(pk, [])) for pk, e in entries.items()), *loose]:
        match = asked.match(text)
        near = closeness.of(entry) if closeness else None
        if match.score or (near or 0) >= related:
            score = blend(match, near) if closeness else match.score
            weight = AUTOMATIC_WEIGHT if entry.is_automatic else 1
            found.append(RankedEntry(entry, score * weight, match, near))
    return best_first(found)


def best_first(found: Iterable[RankedEntry]) -> list[RankedEntry]:
    """Sort by score, and the newest first among equals."""
    return sorted(found, key=lambda one: (one.score, one.entry.updated_at), reverse=True)


def _by_words(words: list[str], corpus: Corpus, among: QuerySet[Entry], wanted: int) -> set[int]:
    """Return candidates that hold the rare words, or any word if those find too few.

    The common words still count in each candidate's score.
    """
    if not words:
        return set()
    rare = corpus.rarest(words, POSTINGS)
    found = indexes.of_entries().best(rare, [], among, wanted) if rare else {}
    if len(found) < wanted and len(rare) < len(words):
        found |= indexes.of_entries().best(words, [], among, wanted)
    shorter, beginnings = _kin(rare or words)
    if beginnings:
        found |= indexes.of_entries().best(shorter, beginnings, among, wanted // 2)
    return set(found)


def _among_few(words: list[str], among: QuerySet[Entry], wanted: int) -> set[int]:
    shorter, beginnings = _kin(words)
    return set(
        indexes.of_entries().best_of_few([*words, *shorter], beginnings, among, wanted)
        if words
        else ()
    )


def _kin(words: list[str]) -> tuple[list[str], list[str]]:
    """Return the shorter words that these start with, and prefixes for finding longer ones."""
    open_ended = [w for w in words if len(w) > 2 or (len(w) == 1 and terms.is_unspaced(w))]
    shorter = {word[:end] for word in open_ended for end in range(4, min(len(word) - 2, 7))}
    return sorted(shorter), [terms.beginning(word) for word in open_ended]


def _by_meaning(
    closeness: Similarity, least: float, among: QuerySet[Entry], wanted: int
) -> set[int]:
    """Return the closest entries that are in `among`.

    Enough of the closest few usually are. If not, `among` is small, so listing all of it is cheap.
    """
    closest = closeness.closest(least, most=wanted * 4)
    allowed = indexes.of_entries().passing(closest, among)
    if len(allowed) < wanted and len(closest) == wanted * 4:
        closest, allowed = closeness.closest(least), set(among.values_list("pk", flat=True))
    return set([pk for pk in closest if pk in allowed][:wanted])


def _count_in(corpus: Corpus, words: list[str], texts: list[list[str]]) -> None:
    """Add texts that are not in the index to the corpus's counts."""
    counting = Scorer(words, corpus)
    for text in texts:
        corpus.texts += 1
        corpus.words += len(text)
        for word in counting.match(text).words:
            corpus.frequencies[word] += 1
