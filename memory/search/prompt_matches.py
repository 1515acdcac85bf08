"""Picks the entries that bear on a prompt. Most prompts have none, so that case must be cheap.

docs/recall.md says how the thresholds were set.
"""

import math
from collections.abc import Iterator

from django.db.models import QuerySet

from memory.models import Entry
from memory.models.prepared import Prepared, slots
from memory.search import hybrid, indexes
from memory.search.bm25 import Corpus, Scorer, WordMatch
from memory.search.hybrid import RankedEntry, Threshold
from memory.search.meaning import MeaningIndex, Similarity
from memory.search.passages import Passage

WORDS_BAR = Threshold(0.25, 0.05, 0.75)
MEANING_BAR = Threshold(0.18, 0.052, 0.68)
# An entry that passes is still left out if it is far behind the best one for the same passage.
SHARE_OF_BEST = 0.75
CANDIDATES = 8
POSTINGS = 1_000
EMBEDDED_PASSAGES = 4
ENTRY_CHARS_READ = 10_000


def on(
    passages: list[Passage], scopes: list[str], matrix: MeaningIndex | None
) -> list[RankedEntry]:
    """Return the matching active entries of these scopes, best first. A score of 1 just passes."""
    words = list(dict.fromkeys(word for passage in passages for word in passage.words))
    corpus = Corpus.of_index(words)
    if not corpus.texts:
        return []
    questions = [Scorer(passage.words, corpus) for passage in passages]
    meanings = _meanings(passages, corpus, matrix)
    meaning_bar = MEANING_BAR.among(matrix.count(scopes)) if matrix and meanings else 0.0

    pks = _by_words(words, questions, corpus, scopes)
    for closeness in meanings.values():
        pks += closeness.closest(meaning_bar * 0.7, scopes, CANDIDATES)
    if not pks:
        return []
    texts = indexes.of_entries().words_of(set(pks), ENTRY_CHARS_READ)
    matches = [{pk: asked.match(text) for pk, text in texts.items()} for asked in questions]
    by_words = [
        {pk: _over_words_bar(match, asked, corpus) for pk, match in matched.items()}
        for asked, matched in zip(questions, matches, strict=True)
    ]
    # Reading an entry costs more than scoring it, so only those with a chance are read.
    hopeful = {pk for margins in by_words for pk, margin in margins.items() if margin >= 1}
    for number, closeness in meanings.items():
        hopeful |= {
            pk
            for pk, match in matches[number].items()
            if hybrid.blend(match, closeness.last_known(pk)) >= meaning_bar
        }
    entries = [e for e in _entries.among(hopeful) if e.status == "active" and e.scope in scopes]

    def judged(number: int) -> Iterator[RankedEntry]:
        for entry in entries:
            match, margin = matches[number][entry.pk], by_words[number][entry.pk]
            near = meanings[number].of(entry) if number in meanings else None
            if near is not None:
                margin = hybrid.blend(match, near) / meaning_bar
            yield RankedEntry(entry, margin, match, near)

    passed = [one for number in range(len(passages)) for one in _leaders(list(judged(number)))]
    best: dict[str, RankedEntry] = {}
    for one in hybrid.best_first(passed):
        best.setdefault(one.entry.fingerprint, one)
    return list(best.values())


def _needed(asked: Scorer, corpus: Corpus) -> float:
    """Return the word weight that an entry must match. It grows slowly with the passage's."""
    return WORDS_BAR.among(corpus.texts) * math.sqrt(asked.weight * math.log(corpus.texts + 1))


def _over_words_bar(match: WordMatch, asked: Scorer, corpus: Corpus) -> float:
    if len(match.words) < min(len(asked.weights), 2):
        return 0.0
    return match.score * asked.weight / _needed(asked, corpus)


def _by_words(
    words: list[str], questions: list[Scorer], corpus: Corpus, scopes: list[str]
) -> list[int]:
    """Return the candidates whose rare words alone reach half of the weight needed."""
    rare = corpus.rarest([word for word in words if corpus.frequencies[word]], POSTINGS)
    weights = {word: corpus.weight(word) for word in rare}
    least = min(_needed(asked, corpus) for asked in questions) / 2
    if sum(weights.values()) < least:
        return []
    return indexes.of_entries().holders(
        weights, least, scopes, CANDIDATES + 2 * (len(questions) - 1)
    )


def _meanings(
    passages: list[Passage], corpus: Corpus, matrix: MeaningIndex | None
) -> dict[int, Similarity]:
    """Return each passage's closeness to every entry, by the passage's number.

    Of many passages, only those that share the most words with the store are embedded.
    """
    if matrix is None:
        return {}

    def promise(number: int) -> float:
        words = passages[number].words
        return sum(corpus.weight(w) for w in words if corpus.frequencies[w]) / math.sqrt(len(words))

    readable = [n for n, passage in enumerate(passages) if matrix.is_fluent(passage.text)]
    chosen = sorted(readable, key=promise, reverse=True)[:EMBEDDED_PASSAGES]
    return dict(zip(chosen, matrix.of_passages([passages[n].text for n in chosen]), strict=True))


def _leaders(found: list[RankedEntry]) -> list[RankedEntry]:
    """Keep the entries that pass and are near the best. Logged activity cannot be the best."""
    best = max((one.score for one in found if not one.entry.is_logged), default=0)
    least = max(1, SHARE_OF_BEST * best)
    return [one for one in found if one.score >= least]


@Prepared
def _entries(count: int) -> QuerySet[Entry]:
    return Entry.objects.filter(pk__in=slots(count))
