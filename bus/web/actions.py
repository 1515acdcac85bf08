"""The board's one view that writes: it shows an action's form, and carries it out."""

from dataclasses import asdict

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from bus.context import BusContext
from bus.tasks import selectors
from bus.web import forms
from bus.web.decorators import board_view
from memory.access.roles import Capability
from memory.admin.base import REFUSALS
from memory.core import intake
from memory.store import failures
from memory.web.decorators import needs


@require_http_methods(["GET", "POST"])
@board_view
@needs(Capability.TASKS, "work on the bus")
def act(request: HttpRequest, ctx: BusContext, action: str, ref: str = "") -> HttpResponse:
    """Show or submit a form.

    After a refusal it comes back with the reason and all that was typed.
    """
    task = selectors.get(ctx.bus, ref) if ref else None
    offered = forms.ON_A_TASK if task else forms.ON_THE_BUS
    action = intake.choice(action, "action", offered)
    data = request.POST if request.method == "POST" else None
    form = offered[action](ctx, task, data=data, initial={"to": request.GET.get("to")})
    if form.is_valid():
        try:
            return JsonResponse(asdict(form.perform()))
        except REFUSALS as problem:
            form.add_error(None, failures.explain(problem).message)
    context = {"form": form, "action": action}
    return render(request, "board/form.html", context, status=422 if form.errors else 200)
