"""Implements `fulltext.TurnIndex` on SQLite's FTS5."""

import json
from collections.abc import Iterable

from django.db import connection
from django.db.models import QuerySet

from memory.search import sqlite, terms
from memory.transcripts.index import documents
from memory.transcripts.models import Transcript, Turn


def index(turns: Iterable[Turn]) -> None:
    _write("INSERT INTO memory_turn_search (rowid, body) VALUES (%s, %s)", turns)


def remove(turns: Iterable[Turn]) -> None:
    """Remove turns. The index has no copy of their text, so it must be given their words."""
    _write(
        "INSERT INTO memory_turn_search (memory_turn_search, rowid, body)"
        " VALUES ('delete', %s, %s)",
        turns,
    )


def _write(statement: str, turns: Iterable[Turn]) -> None:
    rows = ((turn.pk, documents.of_turn(turn)) for turn in turns)
    with connection.cursor() as cursor:
        cursor.executemany(statement, rows)  # type: ignore[arg-type]


def scrub() -> None:
    """Merge the index, which is what removes deleted rows' words from its pages."""
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO memory_turn_search (memory_turn_search) VALUES ('optimize')")


def clear() -> None:
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO memory_turn_search (memory_turn_search) VALUES ('delete-all')")


def best(words: list[str], owner_id: int, project_id: str, limit: int) -> list[int]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT turn.id FROM memory_turn_search"
            " CROSS JOIN memory_turn AS turn CROSS JOIN memory_transcript AS transcript"
            " WHERE memory_turn_search MATCH %s AND turn.id = memory_turn_search.rowid"
            " AND transcript.id = turn.transcript_id"
            " AND transcript.owner_id = %s AND transcript.project_id = %s"
            " ORDER BY bm25(memory_turn_search), turn.id DESC LIMIT %s",
            [" OR ".join(map(sqlite.phrase, words)), owner_id, project_id, limit],
        )
        return [pk for (pk,) in cursor.fetchall()]


def matches(
    beginnings: list[str], needs_all: bool, among: QuerySet[Transcript]
) -> list[tuple[int, int, str, float]]:
    allowed, parameters = among.order_by().values("pk").query.sql_with_params()
    phrases = (f'"{terms.for_stemmer(w)}"*' if len(w) > 1 else sqlite.phrase(w) for w in beginnings)
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT turn.transcript_id, turn.id, turn.voice, -bm25(memory_turn_search)"
            " FROM memory_turn_search CROSS JOIN memory_turn AS turn"
            " WHERE memory_turn_search MATCH %s AND turn.id = memory_turn_search.rowid"
            f" AND +turn.transcript_id IN ({allowed})",
            [(" AND " if needs_all else " OR ").join(phrases), *parameters],
        )
        return list(cursor.fetchall())


def frequencies(words: list[str]) -> dict[str, int]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT (SELECT count(*) FROM memory_turn_search"
            " WHERE memory_turn_search MATCH word.value) FROM json_each(%s) AS word",
            [json.dumps([sqlite.phrase(word) for word in words])],
        )
        return {word: row[0] for word, row in zip(words, cursor.fetchall(), strict=True)}
