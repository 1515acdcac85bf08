"""Implements `fulltext.TurnIndex` on PostgreSQL."""

from collections.abc import Iterable
from itertools import islice

from django.db.models import QuerySet

from memory.search import lexemes
from memory.transcripts.index import documents
from memory.transcripts.models import Transcript, Turn

TURNS = "memory_turn_search"
AT_A_TIME = 1_000


def index(turns: Iterable[Turn]) -> None:
    unread = iter(turns)
    while batch := list(islice(unread, AT_A_TIME)):
        rows = ((turn.pk, *lexemes.vector([documents.of_turn(turn)], [1])) for turn in batch)
        lexemes.store(TURNS, ("length", "words"), rows)


def remove(turns: Iterable[Turn]) -> None:
    lexemes.delete(TURNS, [turn.pk for turn in turns])


def scrub() -> None:
    """Do nothing: VACUUM drops deleted rows' words, and every purge ends with it."""


def clear() -> None:
    lexemes.clear(TURNS)


def best(words: list[str], owner_id: int, project_id: str, limit: int) -> list[int]:
    scored, values = lexemes.scores(TURNS, [lexemes.term(word) for word in words])
    found = lexemes.fetch(
        f"SELECT turn.id FROM ({scored}) AS ranked JOIN memory_turn AS turn USING (id)"
        " JOIN memory_transcript AS transcript ON transcript.id = transcript_id"
        " WHERE owner_id = %s AND project_id = %s ORDER BY score DESC, turn.id DESC LIMIT %s",
        [*values, owner_id, project_id, limit],
    )
    return [pk for (pk,) in found]


def matches(
    beginnings: list[str], needs_all: bool, among: QuerySet[Transcript]
) -> list[tuple[int, int, str, float]]:
    asked = [lexemes.term(word, is_beginning=len(word) > 1 or None) for word in beginnings]
    scored, values = lexemes.scores(TURNS, asked)
    allowed, parameters = among.order_by().values("pk").query.sql_with_params()
    return lexemes.fetch(
        f"SELECT transcript_id, turn.id, voice, score FROM ({scored} HAVING count(*) >= %s) AS hit"
        f" JOIN memory_turn AS turn USING (id) WHERE transcript_id IN ({allowed})",
        [*values, len(asked) if needs_all else 1, *parameters],
    )


def frequencies(words: list[str]) -> dict[str, int]:
    return lexemes.frequencies(TURNS, words)
