"""REST routes for tasks."""

from typing import Any

from django.http import HttpRequest
from ninja import Query, Status
from ninja.pagination import paginate

from bus import backends, serializers
from bus.api import schemas
from bus.api.contexts import team_context_of
from bus.code import steps
from bus.context import BusContext
from bus.models import Task
from bus.tasks import guidance, selectors, transitions
from bus.traces import edits
from memory.access.roles import Capability
from memory.api.base import Json, Pagination, saved
from memory.api.callers import named_session
from memory.api.permissions import GuardedRouter

router = GuardedRouter(tags=["tasks"], writes=Capability.TASKS)

DESCRIPTIONS = {
    "review": "Send the task that you hold to review.",
    "done": "Finish the task that you hold, or one in review. Send one with a check to review.",
    "reopen": "Send it back to todo. `reason` is required, and goes to whoever takes it.",
    "block": "Mark it as stuck. `reason` is required.",
    "drop": "Give it up. Tasks that need it are blocked.",
    "release": "Give your claim back.",
}


@router.get("tasks", response=list[serializers.TaskOut])
@paginate(Pagination)
def list_tasks(request: HttpRequest, filters: Query[schemas.TaskFilters]) -> Any:
    """Finished and dropped tasks are included, unless `status` narrows the list."""
    tasks = selectors.listing(team_context_of(request).bus, filters.status, filters.role)
    if filters.claimed_by:
        tasks = tasks.filter(claimed_by=filters.claimed_by)
    return tasks.reverse() if filters.order == "newest" else tasks


@router.post("tasks", response={201: schemas.SavedTask, 200: schemas.SavedTask})
def add_task(request: HttpRequest, body: schemas.NewTask) -> Status:
    ctx = team_context_of(request, body)
    added = backends.of(ctx.bus).add_task(ctx, body.plan(), key=body.key or "", again=body.again)
    return saved(serializers.task(added.task), created=added.created)


@router.get("tasks/next", response=schemas.TaskWithFeedback | None)
def peek_at_next_task(request: HttpRequest, queue: Query[schemas.Queue]) -> Json | None:
    """The ready task of highest priority, then the oldest, or null. Nothing is claimed."""
    ctx = team_context_of(request)
    task = selectors.next_ready(ctx, queue.role, queue.status)
    return _handed_over(ctx, task) if task else None


@router.post("tasks/next", response=schemas.TaskWithFeedback | None)
def take_next_task(request: HttpRequest, body: schemas.NextTaskIn | None = None) -> Json | None:
    """Claim the next ready task in one step. The answer is null if none is ready."""
    body = body or schemas.NextTaskIn.model_validate({})
    ctx, role = team_context_of(request, body), body.role or ""
    if body.claim:
        task = backends.of(ctx.bus).claim_next(ctx, role, body.status)
    else:
        task = selectors.next_ready(ctx, role, body.status)
    return _handed_over(ctx, task) if task else None


@router.get("tasks/{id}", response=serializers.TaskWithHistory)
def get_task(request: HttpRequest, id: str) -> serializers.TaskWithHistory:
    """By its id or either end of it."""
    task = selectors.get(team_context_of(request).bus, id)
    return serializers.task_with_history(task, selectors.history(task))


@router.patch("tasks/{id}", response=serializers.TaskOut)
def edit_task(request: HttpRequest, id: str, body: schemas.TaskChanges) -> serializers.TaskOut:
    """`needs` replaces the list. A status changes through the routes named for each step."""
    ctx = team_context_of(request, body)
    task = selectors.get(ctx.bus, id)
    body.require_a_change()
    return serializers.task(backends.of(ctx.bus).edit_task(ctx, task, body.plan()))


@router.post("tasks/{id}/claim", response=schemas.TaskWithFeedback)
def claim_task(request: HttpRequest, id: str, body: schemas.ClaimIn | None = None) -> Json:
    """One caller wins, and the others get 409. A named session may repeat its own claim."""
    ctx = team_context_of(request, body)
    task, force = selectors.get(ctx.bus, id), bool(body and body.force)
    once = not named_session(request, body)
    task = backends.of(ctx.bus).claim(ctx, task, force=force, once=once)
    return _handed_over(ctx, task)


def _handed_over(ctx: BusContext, task: Task) -> Json:
    feedback = [serializers.event(event) for event in selectors.feedback(task)]
    advice = guidance.advice_for(ctx, task).as_json()
    skills = [card.brief() for card in guidance.skills_for(ctx, task)]
    return {
        **serializers.task(task),
        "files": edits.files_of(task),
        "feedback": feedback,
        "steps": [step.as_json() for step in steps.after_claim(ctx, task)],
        "advice": advice,
        "skills": skills,
    }


def _add_route(verb: str) -> None:
    def view(
        request: HttpRequest, id: str, body: schemas.TransitionIn | None = None
    ) -> serializers.TaskOut:
        body = body or schemas.TransitionIn.model_validate({})
        ctx = team_context_of(request, body)
        task = selectors.get(ctx.bus, id)
        moved = backends.of(ctx.bus).move_task(ctx, task, verb, body.remark, force=body.force)
        return serializers.task(moved)

    view.__name__ = f"{verb}_task"
    router.post(
        f"tasks/{{id}}/{verb}",
        response=serializers.TaskOut,
        description=DESCRIPTIONS[verb],
        openapi_extra={"requestBody": {"required": transitions.VERBS[verb].needs_reason}},
    )(view)


for _verb in transitions.VERBS:
    _add_route(_verb)
