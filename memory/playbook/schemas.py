"""What the REST routes for advice and outcomes accept."""

from typing import Annotated

from ninja import Schema
from pydantic import Field

from memory.api.base import Limit, Signed, example
from memory.core import limits
from memory.core.schema import one_of
from memory.playbook import outcomes
from memory.playbook.advice import AdviceOptions


class AdviceQuery(Schema):
    task: Annotated[str, Field(min_length=1, max_length=limits.QUERY_CHARS, examples=["deploy"])]
    limit: Limit = Field(AdviceOptions.limit, description="At most so many in each list.")
    min_score: float = Field(0, ge=0, description="Only rules with at least this score.")
    history: bool = True
    candidates: bool = Field(False, description="Also rules that are only proposed.")
    budget: int = Field(AdviceOptions.budget, ge=1, le=limits.ROWS, description="In tokens.")


class OutcomeIn(Signed):
    model_config = example(outcome="success", ids=["1bcfc0"], summary="Fixed the token refresh")

    outcome: Annotated[str, one_of(outcomes.OUTCOMES)]
    ids: list[str] = Field(max_length=limits.RULES_JUDGED, description="The rules you followed.")
    summary: str = ""
