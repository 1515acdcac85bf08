"""The board's one view that writes: it shows an action's form, and carries it out."""

from dataclasses import asdict

from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from bus import backends
from bus.context import BusContext
from bus.tasks import selectors
from bus.web import forms
from bus.web.decorators import board_view
from memory.access.roles import Capability
from memory.core import intake
from memory.web import versions
from memory.web.decorators import needs
from memory.web.forms import submit
from memory.web.middleware import keep_answer


@require_http_methods(["GET", "POST"])
@board_view
@needs(Capability.TASKS, "work on the bus")
def act(request: HttpRequest, ctx: BusContext, action: str, ref: str = "") -> HttpResponse:
    """Show or submit a form.

    After a refusal it comes back with the reason and all that was typed.
    """
    offered = forms.ON_A_TASK if ref else forms.ON_THE_BUS
    action = intake.choice(action, "action", offered)
    data = request.POST if request.method == "POST" else None

    def build() -> forms.ActionForm:
        task = selectors.get(ctx.bus, ref) if ref else None
        if task and data is not None and connection.in_atomic_block:
            task = versions.reread(task)
        return offered[action](ctx, task, data=data, initial={"to": request.GET.get("to")})

    def save(form: forms.ActionForm) -> HttpResponse:
        return keep_answer(JsonResponse(asdict(form.perform())))

    if data is None:
        return render(request, "board/form.html", {"form": build(), "action": action})
    backend = backends.of(ctx.bus)
    backend.refresh()
    result = submit(build, save, backend.together)
    if isinstance(result, HttpResponse):
        return result
    return render(request, "board/form.html", {"form": result, "action": action}, status=422)
