"""Implements `indexes.EntryIndex` on PostgreSQL."""

from collections.abc import Iterable
from itertools import islice

from django.db.models import QuerySet

from memory.models import Entry
from memory.search import documents, lexemes, terms
from memory.search.documents import LOG, MAIN, WEIGHTS

COLUMNS = ("title", "body", "labels", "length", "words")
AT_A_TIME = 1_000


def index(entries: Iterable[Entry]) -> None:
    unread = iter(entries)
    while batch := {entry.pk: entry for entry in islice(unread, AT_A_TIME)}:
        for table, is_automatic in ((MAIN, False), (LOG, True)):
            # Build the rows first: one may need a query, and none can run during a COPY.
            rows = [documents.of_entry(e) for e in batch.values() if e.is_automatic == is_automatic]
            if rows or any(entry.action and entry.revision > 1 for entry in batch.values()):
                lexemes.delete(table, list(batch))
            if rows:
                full = ((*row, *lexemes.vector(row[1:], WEIGHTS)) for row in rows)
                lexemes.store(table, COLUMNS, full)


def erase(entry_pks: list[int]) -> None:
    for table in (MAIN, LOG):
        lexemes.delete(table, entry_pks)


def clear() -> None:
    for table in (MAIN, LOG):
        lexemes.clear(table)


def size() -> int:
    counting = f"SELECT (SELECT count(*) FROM {MAIN}) + (SELECT count(*) FROM {LOG})"
    return int(lexemes.fetch(counting)[0][0])


def best(
    words: list[str], beginnings: list[str], among: QuerySet[Entry], limit: int, table: str = MAIN
) -> dict[int, float]:
    asked = [lexemes.term(word, is_beginning=False) for word in words]
    asked += [lexemes.term(word, is_beginning=True) for word in beginnings]
    scored, values = lexemes.scores(table, asked)
    allowed, parameters = among.order_by().values("pk").query.sql_with_params()
    # OFFSET 0 keeps the planner from joining, so the filter is asked about the best rows only.
    ranked = lexemes.fetch(
        f"SELECT id, score FROM ({scored} ORDER BY score DESC, id DESC OFFSET 0) AS ranked"
        f" WHERE EXISTS (SELECT FROM ({allowed}) AS allowed WHERE pk = ranked.id OFFSET 0)"
        " ORDER BY score DESC, id DESC LIMIT %s",
        [*values, *parameters, limit],
    )
    return dict(ranked)


def best_of_few(
    words: list[str], beginnings: list[str], among: QuerySet[Entry], limit: int
) -> list[int]:
    """Return the best primary keys. Nothing is scored if no entry passes the filter."""
    return list(best(words, beginnings, among, limit)) if among.exists() else []


def passing(pks: list[int], among: QuerySet[Entry]) -> set[int]:
    return set(among.order_by().filter(pk__in=pks).values_list("pk", flat=True))


def totals() -> tuple[int, int]:
    return lexemes.totals(MAIN)


def frequencies(words: list[str], entries: int) -> dict[str, int]:
    return lexemes.frequencies(MAIN, words)


def holders(weights: dict[str, float], least: float, scopes: list[str], limit: int) -> list[int]:
    queries = [lexemes.query(lexemes.term(word)) for word in weights]
    found = lexemes.fetch(
        "SELECT id FROM (SELECT id, sum(weight) AS held"
        " FROM unnest(%s::tsquery[], %s::float[]) AS term (query, weight),"
        f" LATERAL (SELECT id FROM {MAIN} WHERE words @@ query OFFSET 0) AS hit"
        " GROUP BY id HAVING sum(weight) >= %s) AS holder"
        " JOIN memory_entry AS entry USING (id)"
        " WHERE status = 'active' AND NOT (chatter AND author_kind = 'outside')"
        " AND scope = ANY(%s)"
        " ORDER BY kind = 'activity' AND action > '', held DESC, id DESC LIMIT %s",
        [queries, list(weights.values()), least, scopes, limit],
    )
    return [pk for (pk,) in found]


def words_of(pks: Iterable[int], most_chars: int) -> dict[int, list[str]]:
    selects = (
        f"SELECT id, title || ' ' || left(body, %s) || ' ' || labels FROM {table}"
        " WHERE id = ANY(%s)"
        for table in (MAIN, LOG)
    )
    wanted = list(pks)
    rows = lexemes.fetch(" UNION ALL ".join(selects), [most_chars, wanted] * 2) if wanted else []
    return {pk: terms.from_index(words) for pk, words in rows}
