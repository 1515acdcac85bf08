"""The one view that writes: it shows an action's form, and carries it out."""

from dataclasses import asdict

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from aisquare_site.web import forms
from aisquare_site.web.access import seated
from bus.seats import Seat
from bus.tasks import reading
from memory import intake
from memory.accounts.roles import Capability
from memory.admin.base import REFUSALS
from memory.api.guarding import needs
from memory.store import failures


@require_http_methods(["GET", "POST"])
@seated
@needs(Capability.TASKS)
def act(request: HttpRequest, seat: Seat, action: str, ref: str = "") -> HttpResponse:
    """A refusal gives the form back with its reason, and with all that was typed."""
    task = reading.get(seat.bus, ref) if ref else None
    offered = forms.ON_A_TASK if task else forms.ON_THE_BUS
    action = intake.choice(action, "action", offered)
    data = request.POST if request.method == "POST" else None
    form = offered[action](seat, task, data=data, initial={"to": request.GET.get("to")})
    if form.is_valid():
        try:
            return JsonResponse(asdict(form.perform()))
        except REFUSALS as problem:
            form.add_error(None, failures.explain(problem).message)
    context = {"form": form, "action": action}
    return render(request, "board/form.html", context, status=422 if form.errors else 200)
