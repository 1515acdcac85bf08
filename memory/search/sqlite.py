"""Implements `indexes.EntryIndex` on SQLite's FTS5.

The services update the index themselves, because Django drops triggers when it rebuilds a table.
"""

import json
from collections.abc import Iterable

from django.db import connection
from django.db.models import QuerySet

from memory.models import Entry
from memory.search import documents, terms
from memory.search.documents import LOG, MAIN

WEIGHTS = ", ".join(map(str, documents.WEIGHTS))
# Counting a word's entries stops here, and the rest is estimated from how far the count got.
COUNTED = 128


def index(entries: Iterable[Entry]) -> None:
    rows: dict[str, list[documents.Row]] = {MAIN: [], LOG: []}
    with connection.cursor() as cursor:
        for entry in entries:
            table, other = (LOG, MAIN) if entry.is_automatic else (MAIN, LOG)
            rows[table].append(documents.of_entry(entry))
            if entry.action and entry.revision > 1:
                cursor.execute(f"DELETE FROM {other} WHERE rowid = %s", [entry.pk])
        for table in filter(rows.get, rows):
            cursor.executemany(
                f"INSERT OR REPLACE INTO {table} (rowid, title, body, labels)"
                " VALUES (%s, %s, %s, %s)",
                rows[table],
            )


def erase(entry_pks: list[int]) -> None:
    """Delete entries and merge the index, which is what removes their words from its pages."""
    with connection.cursor() as cursor:
        for table in (MAIN, LOG):
            cursor.executemany(f"DELETE FROM {table} WHERE rowid = %s", list(zip(entry_pks)))
            cursor.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")


def clear() -> None:
    with connection.cursor() as cursor:
        for table in (MAIN, LOG):
            cursor.execute(f"DELETE FROM {table}")


def size() -> int:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT (SELECT count(*) FROM {MAIN}) + (SELECT count(*) FROM {LOG})")
        return int(cursor.fetchone()[0])


def best(
    words: list[str], beginnings: list[str], among: QuerySet[Entry], limit: int, table: str = MAIN
) -> dict[int, float]:
    allowed, parameters = among.order_by().values("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        # LIMIT -1 keeps the inner order, and CROSS JOIN makes it the outer loop. So the filter
        # is asked about the best rows only, until enough have passed.
        cursor.execute(
            f"SELECT ranked.pk, score FROM (SELECT rowid AS pk, -bm25({table}, {WEIGHTS}) AS score"
            f" FROM {table} WHERE {table} MATCH %s"
            " ORDER BY score DESC, rowid DESC LIMIT -1) AS ranked"
            f" CROSS JOIN ({allowed}) AS allowed WHERE allowed.pk = ranked.pk LIMIT %s",
            [_any_of(words, beginnings), *parameters, limit],
        )
        return dict(cursor.fetchall())


def best_of_few(
    words: list[str], beginnings: list[str], among: QuerySet[Entry], limit: int
) -> list[int]:
    """Return the best primary keys. The filter runs first, and only its rows are scored."""
    allowed, parameters = among.order_by().values("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        # Without the +, FTS5 would search once for each allowed row.
        cursor.execute(
            f"SELECT rowid FROM {MAIN} WHERE {MAIN} MATCH %s AND +rowid IN ({allowed})"
            f" ORDER BY bm25({MAIN}, {WEIGHTS}), rowid DESC LIMIT %s",
            [_any_of(words, beginnings), *parameters, limit],
        )
        return [row[0] for row in cursor.fetchall()]


def _any_of(words: list[str], beginnings: list[str]) -> str:
    match = " OR ".join([*(f'"{w}"' for w in words), *(f'"{w}"*' for w in beginnings)])
    return terms.for_stemmer(match)


def passing(pks: list[int], among: QuerySet[Entry]) -> set[int]:
    """Return the keys that are in `among`. With `pk__in`, SQLite would scan another index."""
    allowed, parameters = among.order_by().values("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT allowed.pk FROM json_each(%s) AS asked CROSS JOIN ({allowed}) AS allowed"
            " WHERE allowed.pk = asked.value",
            [json.dumps(pks), *parameters],
        )
        return {row[0] for row in cursor.fetchall()}


def totals() -> tuple[int, int]:
    """Return the number of entries and words, from the varints of FTS5's "averages record"."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT block FROM memory_search_data WHERE id = 1")
        record = cursor.fetchone()[0]
    numbers, number = [], 0
    for byte in record:
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            numbers.append(number)
            number = 0
    return sum(numbers[:1]), sum(numbers[1:])


def frequencies(words: list[str], entries: int) -> dict[str, int]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT (SELECT iif(count(*) < %s, count(*),"
            "   max(count(*), count(*) * %s / (max(pk) - min(pk) + 1)))"
            " FROM (SELECT rowid AS pk FROM memory_search"
            "   WHERE memory_search MATCH word.value LIMIT %s))"
            " FROM json_each(%s) AS word",
            [COUNTED, entries, COUNTED, json.dumps([phrase(word) for word in words])],
        )
        return {word: row[0] for word, row in zip(words, cursor.fetchall(), strict=True)}


def holders(weights: dict[str, float], least: float, scopes: list[str], limit: int) -> list[int]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pk FROM (SELECT memory_search.rowid AS pk, sum(word.value) AS held"
            " FROM json_each(%s) AS word CROSS JOIN memory_search"
            " WHERE memory_search MATCH word.key GROUP BY pk HAVING held >= %s)"
            " CROSS JOIN memory_entry AS entry"
            " WHERE entry.id = pk AND entry.status = 'active'"
            " AND NOT (entry.chatter AND entry.author_kind = 'outside')"
            f" AND entry.scope IN ({', '.join(['%s'] * len(scopes))})"
            " ORDER BY entry.kind = 'activity' AND entry.action > '', held DESC, pk DESC LIMIT %s",
            [json.dumps({phrase(w): n for w, n in weights.items()}), least, *scopes, limit],
        )
        return [row[0] for row in cursor.fetchall()]


def words_of(pks: Iterable[int], most_chars: int) -> dict[int, list[str]]:
    selects = (
        f"SELECT rowid, title || ' ' || substr(body, 1, %s) || ' ' || labels FROM {table}"
        " WHERE rowid IN (SELECT value FROM json_each(%s))"
        for table in (MAIN, LOG)
    )
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join(selects), [most_chars, json.dumps(list(pks))] * 2)
        return {pk: terms.from_index(words) for pk, words in cursor.fetchall()}


def phrase(word: str) -> str:
    """Return a word as an FTS5 query."""
    word = terms.for_stemmer(word)
    return f'"{word}"*' if documents.is_beginning(word) else f'"{word}"'
