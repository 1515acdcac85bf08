"""Scores a text against a question by BM25, as a share of the highest possible score.

A share can be compared across questions. Text that is not in the index can be scored too.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from memory.search import indexes, stems, terms

# BM25's k1 and b.
SATURATION, LENGTH_EFFECT = 2.0, 0.75
# A text opens with its subject: the first word counts this much extra, halved at this position.
LEAD, LEAD_HALVED_AT = 2.0, 15
# What "authentication" is worth for "auth", and the other way round.
NEAR = 0.4
# The bonus when neighbours in the question are at most this far apart in the text.
PAIR, PAIR_DISTANCE = 0.15, 3


@dataclass(frozen=True)
class WordMatch:
    """A text's score, and the question's words that it matched."""

    score: float = 0.0
    # The question's words that the text holds, and those of which it holds only a relative.
    words: tuple[str, ...] = ()
    near: tuple[str, ...] = ()


NO_MATCH = WordMatch()


@dataclass
class Corpus:
    """The counts that BM25 needs: texts, words, and the texts that hold each asked word."""

    texts: int
    words: int
    frequencies: dict[str, int]

    @classmethod
    def of_index(cls, words: list[str]) -> "Corpus":
        texts, total = indexes.of_entries().totals()
        return cls(texts, total, indexes.of_entries().frequencies(words, texts))

    def weight(self, word: str) -> float:
        """Return a word's inverse document frequency."""
        holders = min(self.frequencies[word], self.texts)
        return math.log(1 + (self.texts - holders + 0.5) / (holders + 0.5))

    def rarest(self, words: list[str], postings: int) -> list[str]:
        """Return the rarest words that are in at most `postings` entries together.

        Searching only those bounds the cost.
        """
        kept = []
        for word in sorted(words, key=self.frequencies.__getitem__):
            if (postings := postings - self.frequencies[word]) < 0:
                break
            kept.append(word)
        return kept


class Scorer:
    """Scores texts against the words of one question."""

    def __init__(self, words: list[str], corpus: Corpus) -> None:
        self._words = {self._stem(word): word for word in words}
        self.weights = {word: corpus.weight(word) for word in self._words.values()}
        self.weight = sum(self.weights.values())
        self._usual_length = max(corpus.words / max(corpus.texts, 1), 1)
        self._by_initial: dict[str, list[tuple[str, str]]] = {}
        for stem, word in self._words.items():
            self._by_initial.setdefault(stem[:1], []).append((stem, word))
        self._relatives: dict[str, list[tuple[str, bool]]] = {}

    def match(self, text: list[str]) -> WordMatch:
        places: dict[str, list[int]] = defaultdict(list)
        near: dict[str, int] = defaultdict(int)
        for place, found in enumerate(text):
            if found[0] in self._by_initial:
                for word, is_same in self._related(found):
                    if is_same:
                        places[word].append(place)
                    else:
                        near[word] += 1
        if not places and not near:
            return NO_MATCH
        damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * len(text) / self._usual_length)
        total = 0.0
        for word, weight in self.weights.items():
            times = NEAR * min(near.get(word, 0), 2)
            if at := places.get(word):
                times += len(at) + LEAD * LEAD_HALVED_AT / (LEAD_HALVED_AT + at[0])
            total += weight * times / (times + damping)
        for one, other in pairwise(self.weights):
            if one in places and other in places and _are_close(places[one], places[other]):
                total += PAIR * min(self.weights[one], self.weights[other])
        return WordMatch(
            total / self.weight,
            tuple(word for word in self.weights if word in places),
            tuple(word for word in self.weights if word in near and word not in places),
        )

    def _stem(self, word: str) -> str:
        return stems.stem(terms.for_stemmer(word).lower())

    def _related(self, found: str) -> list[tuple[str, bool]]:
        """Return the asked words that `found` matches, each with whether it is the same word."""
        if (known := self._relatives.get(found)) is None:
            stem = self._stem(found)
            known = self._relatives[found] = []
            for asked, word in self._by_initial[found[0]]:
                if stem == asked or _is_form_of(found, word):
                    known.append((word, True))
                elif found not in terms.STOP_WORDS and _is_near(stem, asked):
                    known.append((word, False))
        return known


def _is_form_of(found: str, word: str) -> bool:
    """Return whether `found` starts like `word`, in scripts that have no stemmer here."""
    if word.isascii() or (len(word) < 4 and not terms.is_unspaced(word)):
        return False
    return found.startswith(terms.beginning(word))


def _is_near(stem: str, asked: str) -> bool:
    is_longer = len(asked) >= 3 and stem.startswith(asked)
    return is_longer or (len(stem) >= 4 and asked.startswith(stem))


def _are_close(these: list[int], those: list[int]) -> bool:
    there = set(those)
    steps = range(-PAIR_DISTANCE, PAIR_DISTANCE + 1)
    return any(place + step in there for place in these for step in steps)
