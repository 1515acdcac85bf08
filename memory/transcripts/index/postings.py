"""Keeps an inverted index of episodes, and scores a text against it.

It is a plain table and no full-text index, because a word's rarity must be that within one
project, where its own vocabulary is common. docs/past-work.md says how the constants were set.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from hashlib import blake2b
from itertools import accumulate, pairwise

from django.db import connection

from memory.search import stems, terms
from memory.search.passages import CHATTER
from memory.store import bulk
from memory.store.changes import store_key
from memory.transcripts.index import common_words
from memory.transcripts.models import Episode, Posting

# BM25's k1 and b, and the weighted number of terms in a usual episode.
SATURATION, LENGTH_EFFECT, USUAL_LENGTH = 2.0, 0.8, 600
# What a pair of neighbouring words, and a term that no episode has, weigh in a query.
PAIR_WEIGHT, UNKNOWN_WEIGHT = 0.5, 0.5
# Rarity assumes this many extra episodes, or in a new project no word would be rare.
PRIOR_EPISODES = 10
INDEXED_TERMS, ASKED_TERMS = 1_000, 800
# Candidates come from at most this many postings, those of a query's rarest terms.
POSTINGS_READ = 1_500
# A term is common if so many episodes have it.
COMMON_FREQUENCY = 10
# Past the weight of so many rare words, a prompt's scores are divided by still more.
LONG_PROMPT, LONG_PROMPT_EFFECT = 40, 0.2
# Until episodes have so many terms, they cannot show which words are common.
ENOUGH_TEXT = 4_000
# What a word of any programming task weighs in a project that has no text yet.
GENERIC_WEIGHT = 0.4
# Every episode has this term. Its frequency is their number, and its weight an episode's length.
UNIVERSAL_TERM = ""

_NAME = re.compile(r"\b[A-Za-z][A-Za-z0-9]{0,60}+(?:[_.][A-Za-z][A-Za-z0-9]{0,60}+){1,8}+")
_URL_START = re.compile(r"https?://[^\s/]{1,200}(?:/[^\s/]{0,200}){0,20}/")
_NO_SUBJECT = CHATTER | common_words.FOREIGN


def terms_of(said: str) -> list[str]:
    """Return the stems of a text, each pair of neighbours, and names such as `merge_records`."""
    # All links to one project begin alike.
    stems = stems_of(said := _URL_START.sub(" ", said))
    pairs = [f"{one} {other}" for one, other in pairwise(stems) if one != other]
    return [*stems, *(name.lower() for name in _NAME.findall(said)), *pairs]


@lru_cache(maxsize=128)
def stems_of(said: str) -> tuple[str, ...]:
    """Return the stems of the words that can name a subject."""
    words = terms.words(said)
    return tuple(stem(w) for w in words if w not in _NO_SUBJECT and (len(w) > 1 or not w.isascii()))


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    return stems.stem(terms.beginning(word))


@cache
def _generic_stems() -> frozenset[str]:
    return frozenset(stems_of(common_words.GENERIC))


def file_term(path: str) -> str:
    """Return the term that marks an episode which changed this file."""
    return f"/{path}"


@dataclass(frozen=True)
class EpisodeQuery:
    """The terms of a search, with their weights. A score of 1 fully matches one rare word."""

    weights: dict[str, float]
    frequencies: dict[str, int]
    episodes: int
    # The number of terms in all episodes.
    volume: int

    @property
    def scale(self) -> float:
        """Return the divisor of scores. It grows with a prompt's length, as chance matches do."""
        weight, rare = sum(self.weights.values()), math.log(self.episodes + PRIOR_EPISODES + 1)
        excess = max(weight / rare / LONG_PROMPT, 1)
        return math.sqrt(weight * rare) * math.pow(excess, LONG_PROMPT_EFFECT)

    def narrowed(self, most: int) -> "EpisodeQuery":
        """Return the query of the heaviest terms that some episode has."""
        kept = sorted(self.frequencies, key=self.weights.__getitem__, reverse=True)[:most]
        return replace(self, frequencies={term: self.frequencies[term] for term in kept})

    def likeness(self, one: Iterable[str], other: Iterable[str]) -> float:
        """Return the cosine of two episodes' stems, which must be among the query's terms."""
        counts = Counter(one), Counter(other)

        def weighed(own: Counter[str]) -> dict[str, float]:
            # The two are left out of the count, or in a small project all they share is common.
            elsewhere = {t: self.frequencies.get(t, 0) - sum(t in c for c in counts) for t in own}
            return {
                t: _rarity(max(n, 0) + 1, self.episodes) * (1 + math.log(own[t]))
                for t, n in elsewhere.items()
            }

        first, second = map(weighed, counts)
        lengths = math.hypot(*first.values()) * math.hypot(*second.values())
        return sum(w * second.get(term, 0) for term, w in first.items()) / (lengths or 1)

    def weight_in(self, said: str) -> float:
        """Return the total weight of the query's single words that a text holds."""
        return math.fsum(self.weights.get(one, 0) for one in set(stems_of(said)))


@dataclass(frozen=True)
class EpisodeIndex:
    """The index of one user's episodes in one project."""

    owner_id: int
    project_id: str

    def add(self, episodes: Iterable[tuple[Episode, Mapping[str, float]]]) -> None:
        """Index saved episodes, each with how often it has each term. Call inside a write."""
        rows = [
            (self._key(term), episode.pk, weight)
            for episode, counts in episodes
            for term, weight in _saturated(counts).items()
        ]
        bulk.insert(Posting, ["key", "episode", "weight"], sorted(rows))

    def query(self, asked: Iterable[str]) -> EpisodeQuery:
        """Weigh the asked terms by their rarity in this index."""
        counts = dict(Counter(asked).most_common(ASKED_TERMS))
        ((episodes, volume),) = _fetch_all(
            "SELECT count(*), coalesce(sum(weight), 0) FROM memory_posting"
            f' WHERE "key" = {self._key(UNIVERSAL_TERM):d}'
        )
        frequencies = self._frequencies(counts, episodes, volume) if episodes else {}
        generic = GENERIC_WEIGHT + (1 - GENERIC_WEIGHT) * min(volume / ENOUGH_TEXT, 1)
        weights = {
            term: _rarity(frequencies.get(term, 0), episodes)
            # What nearly every episode says, such as the product's name, tells none apart.
            * (1 - max(frequencies.get(term, 0) - 2, 0) / max(episodes, 1))
            * (1 + math.log(count))
            * (PAIR_WEIGHT if " " in term else 1)
            * (1 if term in frequencies else UNKNOWN_WEIGHT)
            * (generic if term in _generic_stems() else 1)
            for term, count in counts.items()
        }
        return EpisodeQuery(weights, frequencies, episodes, volume)

    def _frequencies(self, wanted: Iterable[str], episodes: int, volume: int) -> dict[str, int]:
        """Return how many episodes have each term.

        Counting a common term is slow, so those counts are cached until the index changes.
        """
        known = _frequency_cache(store_key(), self, episodes, volume)
        keys = {term: self._key(term) for term in wanted}
        counts = {key: known.get(key) for key in keys.values()}
        if missing := [key for key, count in counts.items() if count is None]:
            found = _fetch_all(
                f'SELECT "key", count(*) FROM memory_posting WHERE "key" IN ({_sql_list(missing)})'
                ' GROUP BY "key"'
            )
            counts |= {row[0]: row[1] for row in found}
            known.update((key, count) for key, count in found if count >= COMMON_FREQUENCY)
        return {term: count for term, key in keys.items() if (count := counts[key])}

    def best(self, query: EpisodeQuery, limit: int, among: Sequence[int] = ()) -> dict[int, float]:
        """Return the scores of the best episodes by primary key, best first.

        The rarest terms find them, and all terms then score only those.
        """
        by_rarity = sorted(query.frequencies, key=query.frequencies.__getitem__)
        read = accumulate(query.frequencies[term] for term in by_rarity)
        rare = by_rarity[: max(sum(total <= POSTINGS_READ for total in read), 1)]
        if len(rare) < len(by_rarity) and not 0 < len(among) <= 2 * limit:
            # The 0 keeps the database from looking up each of many episodes for each term.
            only = f"AND episode_id + 0 IN ({_sql_list(among)})" if among else ""
            if not (among := list(self._scores(query, rare, only, 2 * limit))):
                return {}
        only = f"AND episode_id IN ({_sql_list(among)})" if among else ""
        return self._scores(query, by_rarity, only, limit) if by_rarity else {}

    def _scores(
        self, query: EpisodeQuery, asked: list[str], only: str, limit: int
    ) -> dict[int, float]:
        values = (f"({self._key(term):d}, {round(query.weights[term] * 100):d})" for term in asked)
        found = _fetch_all(
            f"WITH asked (term, worth) AS (VALUES {', '.join(values)})"
            " SELECT episode_id, sum(worth * weight) FROM asked CROSS JOIN memory_posting"
            f' WHERE "key" = term {only}'
            f" GROUP BY episode_id ORDER BY 2 DESC, 1 DESC LIMIT {limit:d}"
        )
        scale = 10_000 * query.scale
        return {pk: total / scale for pk, total in found}

    def holders(self, wanted: Sequence[str], limit: int) -> list[list[int]]:
        """For each term, return episodes that have it, the last indexed first."""
        keys = [self._key(term) for term in wanted]
        found = _fetch_all(
            f'SELECT "key", episode_id FROM memory_posting WHERE "key" IN ({_sql_list(keys)})'
            f" ORDER BY episode_id DESC LIMIT {limit:d}"
        )
        return [[pk for key, pk in found if key == one] for one in keys]

    def _key(self, term: str) -> int:
        digest = blake2b(f"{self.owner_id} {self.project_id} {term}".encode(), digest_size=8)
        return int.from_bytes(digest.digest(), signed=True)


@lru_cache(maxsize=8)
def _frequency_cache(
    store: object, index: EpisodeIndex, episodes: int, volume: int
) -> dict[int, int]:
    """Return the cache of counts for one state of an index."""
    return {}


def _rarity(holders: int, episodes: int) -> float:
    return math.log((episodes + PRIOR_EPISODES + 1) / (holders + 0.5))


def _saturated(counts: Mapping[str, float]) -> dict[str, int]:
    length = sum(counts.values())
    damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * length / USUAL_LENGTH)
    # Pairs that are said once are the bulk of an episode, and the first to be dropped.
    kept = sorted(counts, key=lambda term: (" " in term, -counts[term]))[:INDEXED_TERMS]
    return {UNIVERSAL_TERM: min(round(length), 30_000)} | {
        t: round(100 * counts[t] / (counts[t] + damping)) for t in kept
    }


def _sql_list(numbers: Iterable[int]) -> str:
    """Join integers for the SQL's text, which is cheaper than hundreds of parameters."""
    return ", ".join(f"{number:d}" for number in numbers)


def _fetch_all(statement: str) -> list[tuple[int, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return list(cursor.fetchall())
