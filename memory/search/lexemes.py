"""Builds PostgreSQL's tsvector and tsquery values from words, and scores them by BM25.

Its own parser and stemmer are bypassed, so that both databases find the same words. Its ranks
ignore how rare a word is, so they are not used either.
"""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection

from memory.search import documents, stems, terms
from memory.store import bulk

# FTS5's k1 and b.
SATURATION, LENGTH_EFFECT = 1.2, 0.75
# Each lexeme has one position, in which we store twice its weighted count. This is the most that a
# position can hold.
MAX_HALVES = 16_383
# A tsvector holds less than 1 MB.
MAX_BYTES = 900_000
# Counting a large index takes longer than searching it, and its totals hardly move.
LARGE, TOTALS_KEPT_S = 2_000, 30

# A stem, and whether it matches as a prefix.
Term = tuple[str, bool]

_totals: dict[tuple[str, str], tuple[float, int, int]] = {}


def vector(texts: Sequence[str], weights: Sequence[float]) -> tuple[int, str]:
    """Return the number of words in texts from `documents`, and their tsvector."""
    halves, length = Counter[str](), 0
    for text, weight in zip(texts, weights, strict=True):
        for word, times in Counter(text.split()).items():
            halves[_stem(word)] += int(2 * weight) * times
            length += times
    room, kept = MAX_BYTES, []
    for stem, count in halves.items():
        if (room := room - len(stem.encode()) - 6) > 0:
            kept.append(f"{_quoted(stem)}:{min(count, MAX_HALVES)}")
    return length, " ".join(kept)


def term(word: str, *, is_beginning: bool | None = None) -> Term:
    is_open = documents.is_beginning(word) if is_beginning is None else is_beginning
    return _stem(terms.for_stemmer(word)), is_open


def query(one: Term) -> str:
    word, is_prefix = one
    return _quoted(word) + (":*" if is_prefix else "")


def scores(table: str, asked: Sequence[Term]) -> tuple[str, list[Any]]:
    """Return SQL and its parameters for the `id` and `score` of rows that hold any term."""
    rows, words = totals(table)
    # Marking one lexeme and dropping the rest is far quicker than unpacking them all.
    candidates = (
        "CASE WHEN open THEN words ELSE ts_filter(setweight(words, 'A', ARRAY[stem]), '{a}') END"
    )
    statement = f"""
        SELECT id, sum(
            greatest(ln((greatest(%s, holders) - holders + 0.5)::float / (holders + 0.5)), 1e-6)
            * times * {SATURATION + 1}
            / (times + {SATURATION} * ({1 - LENGTH_EFFECT} + {LENGTH_EFFECT} * length / %s::float))
        ) AS score
        FROM unnest(%s::text[], %s::bool[], %s::tsquery[]) AS term (stem, open, query),
        LATERAL (
            SELECT id, length::float, count(*) OVER () AS holders, (
                SELECT sum(positions[1]) / 2::float FROM unnest({candidates})
                WHERE starts_with(lexeme, stem)
            ) AS times
            FROM {table} WHERE words @@ query
        ) AS hit
        GROUP BY id
    """
    stems, are_open = [stem for stem, _ in asked], [is_open for _, is_open in asked]
    usual_length = max(words, 1) / max(rows, 1)
    return statement, [rows, usual_length, stems, are_open, list(map(query, asked))]


def frequencies(table: str, words: list[str]) -> dict[str, int]:
    """Return how many rows hold each word."""
    counts = fetch(
        f"SELECT (SELECT count(*) FROM {table} WHERE words @@ query)"
        " FROM unnest(%s::tsquery[]) WITH ORDINALITY AS term (query, place) ORDER BY place",
        [[query(term(word)) for word in words]],
    )
    return {word: count for word, (count,) in zip(words, counts, strict=True)}


def totals(table: str) -> tuple[int, int]:
    """Return the number of rows and of words in an index table."""
    key = str(connection.settings_dict["NAME"]), table
    until, rows, words = _totals.get(key, (0, 0, 0))
    if rows < LARGE or time.monotonic() > until:
        ((rows, words),) = fetch(f"SELECT count(*), coalesce(sum(length), 0) FROM {table}")
        _totals[key] = time.monotonic() + TOTALS_KEPT_S, rows, words
    return rows, words


def store(table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert rows, which must not be in the table yet."""
    bulk.copy_into(table, ["id", *columns], rows)


def delete(table: str, pks: list[int]) -> None:
    if pks:
        with connection.cursor() as cursor:
            cursor.execute(f"DELETE FROM {table} WHERE id = ANY(%s)", [pks])


def clear(table: str) -> None:
    _totals.clear()
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table}")


def fetch(statement: str, parameters: Sequence[Any] = ()) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return list(cursor.fetchall())


def _stem(word: str) -> str:
    """Stem a word as FTS5 does, which leaves the shortest words alone."""
    word = word.lower()
    return word if len(word) < 3 else stems.stem(word)


def _quoted(stem: str) -> str:
    return "'" + stem.replace("\\", "\\\\").replace("'", "''") + "'"
