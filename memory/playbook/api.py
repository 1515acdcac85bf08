"""The REST routes for advice and outcomes."""

from django.http import HttpRequest
from ninja import Query

from memory.access.roles import Capability
from memory.api.callers import scope_of
from memory.api.permissions import GuardedRouter
from memory.playbook import advice, outcomes, serializers
from memory.playbook.advice import AdviceOptions
from memory.playbook.schemas import AdviceQuery, OutcomeIn
from memory.playbook.serializers import AdviceOut, OutcomeOut

router = GuardedRouter(tags=["playbook"], writes=Capability.WRITE)


@router.get("advice", response=AdviceOut)
def advise(request: HttpRequest, filters: Query[AdviceQuery]) -> AdviceOut:
    """The rules, warnings and earlier work that bear on a task."""
    here, options = scope_of(request), AdviceOptions(**filters.model_dump(exclude={"task"}))
    return advice.advise(here.actor, here.place, filters.task, options).as_json()


@router.post("outcomes", response=OutcomeOut)
def record_outcome(request: HttpRequest, body: OutcomeIn) -> OutcomeOut:
    """Credit or blame the rules that a piece of work followed. A session counts once a day."""
    here = scope_of(request, body)
    judged = outcomes.record(here.actor, here.place.project, body.outcome, body.ids, body.summary)
    return serializers.outcome(body.outcome, judged)
