"""The REST routes for advice and outcomes."""

from typing import Annotated

from django.http import HttpRequest
from ninja import Query, Schema
from pydantic import Field

from memory.access.roles import Capability
from memory.api.base import Json, Limit, Reply, Signed, example
from memory.api.callers import scope_of
from memory.api.permissions import GuardedRouter
from memory.core import limits
from memory.core.schema import Timestamp, one_of
from memory.playbook import advice, outcomes
from memory.playbook.advice import AdviceOptions
from memory.playbook.confidence import Maturity

router = GuardedRouter(tags=["playbook"], writes=Capability.WRITE)


class Rated(Reply):
    id: str
    text: str
    learned: bool = Field(description="False if a person wrote, approved or pinned the rule.")
    maturity: Annotated[str, one_of(Maturity)]
    confidence: float = Field(description="Help less four times harm, decayed if it is learned.")
    helpful: int
    harmful: int


class Tip(Rated):
    category: str | None
    author: str
    score: float = Field(description="From 0 to 1: its fit to the task, times its trust.")
    conflicts: list[str] = Field(description="Which rules it overrides or is overridden by.")
    stale: bool = Field(description="The code that it is about has changed.")


class Precedent(Reply):
    id: str
    kind: str
    text: str
    author: str
    created_at: Timestamp
    outcome: str | None
    score: float


class Advice(Reply):
    rules: list[Tip]
    anti_patterns: list[Tip]
    history: list[Precedent]
    suggested_queries: list[str]
    degraded: list[str] | None = Field(description="What could not be searched, if anything.")
    left_out: int = Field(description="How many did not fit the budget.")


class Asking(Schema):
    task: Annotated[str, Field(min_length=1, max_length=limits.QUERY_CHARS, examples=["deploy"])]
    limit: Limit = Field(AdviceOptions.limit, description="At most so many in each list.")
    min_score: float = Field(0, ge=0, description="Only rules with at least this score.")
    history: bool = True
    candidates: bool = Field(False, description="Also rules that are only proposed.")
    budget: int = Field(AdviceOptions.budget, ge=1, le=limits.ROWS, description="In tokens.")


class Outcome(Signed):
    model_config = example(outcome="success", ids=["1bcfc0"], summary="Fixed the token refresh")

    outcome: Annotated[str, one_of(outcomes.OUTCOMES)]
    ids: list[str] = Field(max_length=limits.RULES_JUDGED, description="The rules you followed.")
    summary: str = ""


class Judged(Rated):
    counted: bool = Field(description="False for a session's repeat, and for a warning.")
    status: str
    is_warning: bool


class Recorded(Reply):
    outcome: str
    rules: list[Judged]


@router.get("advice", response=Advice)
def advise(request: HttpRequest, filters: Query[Asking]) -> Json:
    """The rules, warnings and earlier work that bear on a task."""
    here, wish = scope_of(request), AdviceOptions(**filters.model_dump(exclude={"task"}))
    return advice.advise(here.actor, here.place, filters.task, wish).as_json()


@router.post("outcomes", response=Recorded)
def record_outcome(request: HttpRequest, body: Outcome) -> Json:
    """Credit or blame the rules that a piece of work followed. A session counts once a day."""
    here = scope_of(request, body)
    judged = outcomes.record(here.actor, here.place.project, body.outcome, body.ids, body.summary)
    return {"outcome": body.outcome, "rules": [one.as_json() for one in judged]}
