"""The review page, and its two writes."""

from contextlib import suppress

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from bus import backends
from bus.boards import labels
from bus.code import selectors as code
from bus.context import BusContext
from bus.fleet.merging import selectors as merges
from bus.fleet.merging import services as merging
from bus.fleet.review import diffs, services
from bus.fleet.review.forms import SendBackForm
from bus.models import Task, TaskStatus
from bus.tasks import selectors
from bus.usage import tokens
from bus.web.decorators import board_view
from memory.access.roles import Capability
from memory.core.errors import AisquareError
from memory.models import OWNER_ID
from memory.projects import masking
from memory.web import versions
from memory.web.decorators import needs
from memory.web.middleware import keep_answer

RUNS_SHOWN = 10


@require_safe
@board_view
def page(request: HttpRequest, ctx: BusContext, ref: str) -> HttpResponse:
    """Show the work as it was handed in. The page never changes under its reader."""
    backends.current(ctx.bus).refresh()
    task = selectors.get(ctx.bus, ref)
    is_handed_in = task.status in (TaskStatus.REVIEW, TaskStatus.DONE)
    merge, wait = merges.current(task), labels.of_merges(ctx.bus, [task]).get(task.pk)
    is_to_merge = wait or (task.status == TaskStatus.REVIEW and code.commit_to_merge(task))
    context = {
        "project": ctx.place.project,
        "task": task,
        "where": code.location(task),
        "command": code.diff_command(task),
        "is_handed_in": is_handed_in,
        "check": labels.of_checks([task]).get(task.pk),
        "runs": task.check_runs.select_related("session").order_by("-ran_at")[:RUNS_SHOWN],
        "tokens": tokens.of_task(task),
        "merge": merge,
        "wait": wait,
        "is_approved": is_handed_in and merges.is_approved(task),
        "may_approve": is_to_merge and ctx.actor.user_id == OWNER_ID,
        "form": SendBackForm(label_suffix=""),
    }
    try:
        context["diff"] = diffs.read(task, _start(request))
        context["has_changed"] = is_handed_in and code.has_changed(task)
    except AisquareError as problem:
        context["problem"] = masking.without_folders(problem.message)
    return render(request, "review/page.html", context)


@require_POST
@board_view
@needs(Capability.TASKS, "work on the bus")
def send_back(request: HttpRequest, ctx: BusContext, ref: str) -> HttpResponse:
    form = SendBackForm(request.POST)
    if not form.is_valid():
        said = " ".join(str(error) for errors in form.errors.values() for error in errors)
        raise AisquareError("invalid_value", said)
    backend = backends.current(ctx.bus)
    backend.refresh()
    with backend.together():
        [task] = versions.require_unchanged(request, [selectors.get(ctx.bus, ref)])
        services.send_back(ctx, task, **form.cleaned_data)
        return keep_answer(_to_board(ctx, task))


@require_POST
@board_view
@needs(Capability.TASKS, "work on the bus")
def approve(request: HttpRequest, ctx: BusContext, ref: str) -> HttpResponse:
    backends.current(ctx.bus).refresh()
    task = selectors.get(ctx.bus, ref)
    merging.approve(ctx, task, request.POST.get("commit", ""))
    return _to_board(ctx, task)


def _start(request: HttpRequest) -> int:
    with suppress(ValueError):
        return int(request.GET.get("from", ""))
    return 0


def _to_board(ctx: BusContext, task: Task) -> HttpResponse:
    return redirect(f"{reverse('board:page')}?project={ctx.place.project.pk}#task/{task.uid}")
