"""Matches what a person types into a search box, the same way for every kind of record.

A record must hold each word, or a word that starts with it. Case, accents, order and English
endings do not count. A path or a version must be there as typed. Matches in a title come first.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from memory import kinds
from memory.core import limits, text
from memory.core.iterables import batches
from memory.models import Entry
from memory.models.entries import LOGS
from memory.search import documents, indexes, stems, terms

EXCERPT_CHARS = 240
EVERY_ROW = 2**31 - 1
_INDEXED = ("title", "text", "why", "tags", "files", "action")
_ID = re.compile(r"[0-9a-z_-]{7,64}")
_WORD = re.compile(r"\w+")
# ASCII only, since SQLite ignores the case of nothing else.
_JOINED = re.compile(r"(?<![\w-])-*+(\w[\w-]*+(?:[./]++\w[\w-]*+)+)", re.ASCII)
# What may be missing of an English ending that the stemmer takes off.
_RESTS = "d e g ng ing n on ion tion t nt ent y ty ity ce le ve l ul r s ss ess".split()  # noqa: SIM905


class Rank(NamedTuple):
    """How well a record matches. Greater is better, field by field."""

    held: int
    in_title: float = 0.0
    score: float = 0.0


NAMED = Rank(EVERY_ROW)


@dataclass
class Query:
    """What was typed. Unless it `needs_all`, one of its words is enough."""

    typed: str
    needs_all: bool = True
    # Whether the parts of a path or a version may stand apart.
    splits: bool = False

    def __post_init__(self) -> None:
        self.typed = text.one_line(self.typed[: limits.TITLE_CHARS])
        self.words = terms.query_terms(self.typed)
        # Its paths, versions and dotted names, which a record must hold whole.
        self.joined = [] if self.splits else _JOINED.findall(self.typed.lower())

    def looser(self) -> "Query | None":
        """Return what to try next if nothing matches."""
        if self.joined:
            return Query(self.typed, splits=True)
        if self.needs_all and len(self.words) > 1:
            return Query(self.typed, needs_all=False, splits=True)
        return None

    @property
    def caveat(self) -> str:
        """Return how its results fall short of what was typed, if they do."""
        if not self.needs_all:
            return "Nothing holds all these words. These hold some."
        return "Nothing holds this as typed. These hold its parts." if self.splits else ""

    def narrowed(self, rows: QuerySet[Any], *fields: str) -> QuerySet[Any]:
        """Keep the rows that have each of its paths and versions in one of these fields."""
        for whole in self.joined:
            holding = (Q(**{f"{name}__icontains": whole}) for name in fields)
            rows = rows.filter(Q(*holding, _connector=Q.OR))
        return rows

    @property
    def least(self) -> int:
        """Return the number of its words that a record must hold."""
        return max(len(self.words), 1) if self.needs_all else 1

    @property
    def as_id(self) -> str:
        """Return the query, if it could be an id or a commit's hash."""
        return self.typed.lower() if _ID.fullmatch(self.typed.lower()) else ""

    @cached_property
    def beginnings(self) -> dict[str, str]:
        """Map each word to the prefix that matches it too. A single letter has none."""
        longer = (word for word in self.words if len(word) > 1 or terms.is_unspaced(word))
        return {word: terms.beginning(word) for word in longer}

    @cached_property
    def cut_short(self) -> dict[str, str]:
        """Map each word that may stop within an ending to the stem of the whole word.

        An index has "configuration" as "configur", which does not start with "configurat".
        """
        english = (word for word in self.words if len(word) > 3 and word.isascii())
        whole = {
            word: min((self._stem(word + rest) for rest in _RESTS), key=len) for word in english
        }
        return {word: stem for word, stem in whole.items() if len(stem) < len(self._stems[word])}

    def rank(self, title: str, body: str = "") -> Rank | None:
        """Return the rank of a text that is in no index, or None if it does not match."""
        said = f"{title}\n{body}"
        if not all(whole in said.lower() for whole in self.joined):
            return None
        held = len(self.held_by(said))
        return Rank(held, self.in_title(title)) if held >= self.least else None

    def in_title(self, title: str) -> float:
        """Count its words in a title. Of two titles with as many, the shorter scores higher."""
        held = len(self.held_by(title))
        return held and held + 1 / (1 + len(title))

    def held_by(self, said: str) -> list[str]:
        """Return those of its words that the text holds."""
        if said.isascii() and "#" not in said and "++" not in said:
            # Most texts are ruled out here, before the cost of splitting them.
            lower = said.lower().replace("y", "i")
            if not any(root in lower for root in self._roots):
                return []
        initials = {word[0] for word in self.words}
        near = {word for word in terms.words(said) if word[:1] in initials}
        forms = near | set(map(self._stem, near))
        return [
            word
            for word, stem in self._stems.items()
            if stem in forms
            or (word in self.beginnings and any(form.startswith((stem, word)) for form in forms))
        ]

    def excerpt(self, said: str) -> str:
        """Return the part of a text around its first match."""
        said = text.one_line(said)
        if len(said) <= EXCERPT_CHARS:
            return said
        wholes = (said.lower().find(whole) for whole in self.joined)
        words = (one.start() for one in _WORD.finditer(said) if self.held_by(one[0]))
        at = next((place for place in chain(wholes, words) if place >= 0), 0)
        start = said.find(" ", at - 60, at) + 1 or at - 60 if at > EXCERPT_CHARS // 2 else 0
        end = start + EXCERPT_CHARS
        return text.ELLIPSIS * (start > 0) + said[start:end] + text.ELLIPSIS * (end < len(said))

    @cached_property
    def _stems(self) -> dict[str, str]:
        return {word: self._stem(self.beginnings.get(word, word)) for word in self.words}

    @cached_property
    def _roots(self) -> list[str]:
        """Return the start that all forms of each word share. A stem may add a last letter."""
        spelled = (stem.replace("y", "i") for stem in self._stems.values())
        return [stem[:-1] if len(stem) > 2 else stem for stem in spelled]

    def _stem(self, word: str) -> str:
        spelled = terms.for_stemmer(word).lower()
        return stems.stem(spelled) if len(word) > 2 else spelled


def keys_among(rows: QuerySet[Any], keys: Iterable[int]) -> Iterator[int]:
    """Yield those of the primary keys that `rows` has, without reading the other rows."""
    for batch in batches(keys):
        yield from rows.filter(pk__in=batch).values_list("pk", flat=True)


def of_entries(query: Query, among: QuerySet[Entry]) -> dict[int, Rank]:
    """Return the rank of every entry that matches, by primary key."""
    held, scores = Counter[int](), defaultdict[int, float](float)
    index = indexes.of_entries()
    for word in query.words:
        beginnings = [query.beginnings[word]] if word in query.beginnings else []
        for table, weight in ((documents.MAIN, 1), (documents.LOG, 0)):
            found = index.best([word], beginnings, among, EVERY_ROW, table)
            if stem := query.cut_short.get(word):
                spelled = among.filter(Q(text__icontains=word) | Q(title__icontains=word))
                found = index.best([], [stem], spelled, EVERY_ROW, table) | found
            held.update(found.keys())
            for pk, score in found.items():
                scores[pk] += score * weight
    ranks = {pk: Rank(n, 0, scores[pk]) for pk, n in held.items() if n >= query.least}
    if query.joined:
        others = (name for kind in kinds.registered() for name in kind.search_fields())
        whole = query.narrowed(Entry.objects.all(), *_INDEXED, *others)
        ranks = {pk: ranks[pk] for pk in keys_among(whole, ranks)}
    for batch in batches(ranks):
        special = Entry.objects.filter(~Q(title="") | Q(kind__in=LOGS), pk__in=batch)
        for pk, title, kind in special.values_list("pk", "title", "kind"):
            # Logs mostly repeat sessions and commits, so they come last.
            ranks[pk] = ranks[pk]._replace(in_title=-1 if kind in LOGS else query.in_title(title))
    if query.as_id:
        # Without the filter, the database scans only the index of ids.
        named = list(Entry.objects.filter(uid__endswith=query.as_id).values_list("pk", flat=True))
        ranks |= dict.fromkeys(index.passing(named, among), NAMED)
    return ranks
