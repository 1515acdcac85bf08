"""The JSON of ratings, advice and feedback, for `--json` and REST alike."""

from collections.abc import Iterable
from typing import Annotated, Any

from memory.core import text, truncation
from memory.core.schema import Out, Timestamp, described, one_of
from memory.models import Entry
from memory.playbook import models, ratings
from memory.playbook.confidence import Maturity, Rating
from memory.playbook.evidence import FeedbackResult
from memory.playbook.related_work import RelatedWork
from memory.playbook.tips import Tip
from memory.rules import precedence


class RatingOut(Out):
    learned: Annotated[bool, described("False if a person wrote, approved or pinned the rule.")]
    maturity: Annotated[str, one_of(Maturity)]
    confidence: Annotated[float, described("Help less four times harm, decayed if it is learned.")]
    helpful: int
    harmful: int


def rating(one: Rating) -> RatingOut:
    return {
        "learned": one.learned,
        "maturity": one.maturity.value,
        "confidence": round(one.confidence, 3),
        "helpful": one.helpful,
        "harmful": one.harmful,
    }


def rating_of(entry: Entry) -> RatingOut:
    return rating(ratings.of(entry))


class TipOut(RatingOut):
    id: str
    text: str
    category: str | None
    author: str
    score: Annotated[float, described("From 0 to 1: its fit to the task, times its trust.")]
    conflicts: Annotated[list[str], described("Which rules it overrides or is overridden by.")]
    stale: Annotated[bool, described("The code that it is about has changed.")]


def tip(one: Tip) -> TipOut:
    return {
        "id": one.entry.uid,
        "text": truncation.cut(one.entry.words, one.room, one.rest),
        "category": one.category or None,
        "author": one.entry.author,
        "score": one.score,
        "conflicts": precedence.marks(one.entry),
        "stale": bool(one.entry.stale_reason),
        **rating(one.rating),
    }


class RelatedWorkOut(Out):
    id: str
    kind: str
    text: str
    author: str
    created_at: Timestamp
    outcome: str | None
    score: float


def related_work(one: RelatedWork) -> RelatedWorkOut:
    return {
        "id": one.id,
        "kind": one.kind,
        "text": truncation.cut(one.text, one.room, one.rest),
        "author": one.author,
        "created_at": text.timestamp(one.when),
        "outcome": one.outcome or None,
        "score": round(one.score, 3),
    }


# `Advice.as_json` fills this, because advice measures its own JSON to fit a budget.
class AdviceOut(Out):
    rules: list[TipOut]
    anti_patterns: list[TipOut]
    history: list[RelatedWorkOut]
    suggested_queries: list[str]
    degraded: Annotated[list[str] | None, described("What could not be searched, if anything.")]
    left_out: Annotated[int, described("How many did not fit the budget.")]


class FeedbackOut(RatingOut):
    id: str
    text: str
    status: str
    is_warning: bool
    counted: Annotated[bool, described("False for a session's repeat, and for a warning.")]


def feedback(result: FeedbackResult) -> FeedbackOut:
    entry = result.entry
    return {
        "id": entry.uid,
        "text": entry.text,
        "status": entry.status,
        **rating_of(entry),
        "is_warning": entry.is_warning,
        "counted": result.counted,
    }


class OutcomeOut(Out):
    outcome: str
    rules: list[FeedbackOut]


def outcome(name: str, results: Iterable[FeedbackResult]) -> OutcomeOut:
    return {"outcome": name, "rules": [feedback(result) for result in results]}


def evidence(row: models.Evidence) -> dict[str, Any]:
    return {
        "session_id": row.session_id,
        "verdict": row.verdict,
        "source": row.source,
        "author": row.author,
        "created_at": text.timestamp(row.created_at),
        "reason": row.shown_reason or None,
    }
