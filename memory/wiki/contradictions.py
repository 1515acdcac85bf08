"""Finds pages that disagree about the same thing.

It prefers missing a contradiction to reporting a false one.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import combinations
from typing import NamedTuple

from memory.core.iterables import batches
from memory.language import clashes
from memory.models import Entry
from memory.wiki import markup
from memory.wiki.lookup import Wiki
from memory.wiki.models import PageType

# A sentence with more distinct values than this is a template that many pages fill in.
MAX_VALUES = 3
MAX_INSTRUCTIONS = 500
ROUNDING = 0.03
# A page with a date in its title describes that day only, so it contradicts nothing.
_DATED = re.compile(r"\d{4}-\d\d-\d\d")


class StatementSpan(NamedTuple):
    """Says where a statement stands: its page's primary key, and its offsets in the text."""

    page: int
    start: int
    end: int


class Contradiction(NamedTuple):
    page: int
    other: int
    words: str
    other_words: str


def among(wiki: Wiki, settled: Collection[frozenset[int]]) -> list[Contradiction]:
    """Return the contradictions between the wiki's pages.

    Pairs in `settled` are skipped, because one page supersedes the other.
    """
    topics: defaultdict[int, list[tuple[str, StatementSpan]]] = defaultdict(list)
    pages = wiki.pages().exclude(type=PageType.SOURCE).order_by("pk")
    for key, title, stated in pages.values_list("pk", "title", "statements").iterator():
        if not _DATED.search(title):
            for topic, value, start, end in stated:
                topics[topic].append((value, StatementSpan(key, start, end)))
    instructions = [statement for _, statement in topics.pop(0, [])[-MAX_INSTRUCTIONS:]]
    pairs = [
        pair
        for statement in topics.values()
        if len(statement) > 1
        for pair in _differing(statement)
    ]
    words = _words_of([*instructions, *(statement for pair in pairs for statement in pair)])
    pairs += _opposed(instructions, words)
    return [
        Contradiction(one.page, other.page, words[one], words[other])
        for one, other in pairs
        if one.page != other.page and frozenset([one.page, other.page]) not in settled
    ]


def _differing(
    stated: list[tuple[str, StatementSpan]],
) -> Iterator[tuple[StatementSpan, StatementSpan]]:
    """Yield the pairs of statements on one topic whose values exclude each other."""
    by_value: defaultdict[str, dict[int, StatementSpan]] = defaultdict(dict)
    for value, statement in stated:
        by_value[value].setdefault(statement.page, statement)
    if len(by_value) <= MAX_VALUES:
        for (value, ours), (other, theirs) in combinations(by_value.items(), 2):
            # A page that states both values is listing them, not choosing one.
            if _exclude_each_other(value, other) and ours.keys().isdisjoint(theirs):
                yield next(iter(ours.values())), next(iter(theirs.values()))


def _exclude_each_other(one: str, other: str) -> bool:
    if one.startswith("!") or other.startswith("!"):
        return one.lstrip("!") == other.lstrip("!")
    ours, theirs = one.split(), other.split()
    return len(ours) == len(theirs) and sum(map(_differ, ours, theirs)) == 1


def _differ(one: str, other: str) -> bool:
    """Return whether two values differ. 1.5 equals 1.50, and twelve months equal a year."""
    try:
        ours, theirs = float(one.rstrip("sb")), float(other.rstrip("sb"))
    except ValueError:
        return one != other
    has_unit = one[-1] == other[-1] and one[-1] in "sb"
    return not math.isclose(ours, theirs, rel_tol=ROUNDING if has_unit else 0)


def _opposed(
    instructions: list[StatementSpan], words: dict[StatementSpan, str]
) -> Iterator[tuple[StatementSpan, StatementSpan]]:
    """Yield the pairs of instructions that the rules' conflict check finds contradictory."""
    index = clashes.ClashIndex()
    distinct = list({words[statement]: statement for statement in instructions}.values())
    for number, statement in enumerate(distinct):
        for rival, kind in index.clashes(words[statement]):
            other = distinct[rival]
            # A bare "Use tabs" applies only to the subject of its own page.
            is_bare = all(len(words[one].split()) <= 2 for one in (statement, other))
            if kind == clashes.CONTRADICTS and not is_bare:
                yield other, statement
        index.add(number, words[statement])


def _words_of(statements: list[StatementSpan]) -> dict[StatementSpan, str]:
    """Return the text of each statement, without link markup."""
    by_page = defaultdict(list)
    for statement in statements:
        by_page[statement.page].append(statement)
    words = dict.fromkeys(statements, "")
    for batch in batches(by_page):
        for key, body in Entry.objects.filter(pk__in=batch).values_list("pk", "text"):
            words |= {
                statement: markup.plain(body[statement.start : statement.end])
                for statement in by_page[key]
            }
    return words
