"""The admin page that previews what `export` would write. Only the command writes the files."""

import math
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from aisquare_site.transfer.exporters import agentfiles, services
from aisquare_site.transfer.exporters.plans import ExportRequest
from memory.admin.base import actor_of
from memory.admin.forms import ProjectField
from memory.core import limits, text
from memory.projects import places, scope
from memory.store import failures
from memory.store.failures import REFUSALS
from memory.web import surroundings

STATES = {"created": "new", "updated": "out of date", "removed": "to be removed"}


class ExportForm(forms.Form):
    project = ProjectField(required=False, empty_label="The server's own")
    target = forms.ChoiceField(
        required=False, choices=[("", "The usual"), *((name, name) for name in agentfiles.TARGETS)]
    )
    budget = forms.IntegerField(
        label="Budget in tokens",
        required=False,
        min_value=limits.EXPORT_MIN_TOKENS,
        max_value=limits.EXPORT_MAX_TOKENS,
        widget=forms.NumberInput({"placeholder": limits.EXPORT_TOKENS}),
    )


def preview(request: HttpRequest) -> HttpResponse:
    # It reads the instruction files in the host's checkout.
    if not request.user.has_perm("memory.view_checkout"):
        raise PermissionDenied
    form, shown = ExportForm(surroundings.query_with_project(request)), {}
    if form.is_valid():
        try:
            shown = _planned(request, **form.cleaned_data)
        except REFUSALS as problem:
            form.add_error(None, failures.explain(problem).message)
    context = {**admin.site.each_context(request), "title": "Export preview", "form": form, **shown}
    return render(request, "admin/export_preview.html", context)


def _tokens(block: str) -> int:
    return math.ceil(text.size(block) / text.BYTES_PER_TOKEN)


def _planned(request: HttpRequest, project: Any, target: str, budget: int | None) -> dict[str, Any]:
    actor = actor_of(request)
    place = places.place_of(project) if project else scope.place_for(actor)
    targets = services.targets_for(place.top, [target] if target else [])
    asked = ExportRequest(
        scope.Scope(actor, place), place.top, targets, budget or limits.EXPORT_TOKENS
    )
    plan = services.plan(asked)
    flags = [
        f"--{name} {value}" for name, value in [("targets", target), ("budget", budget)] if value
    ]
    return {
        "command": " ".join(["aisquare export", *flags]),
        "out": place.top,
        "budget": asked.budget,
        "warnings": plan.warnings,
        "files": [
            vars(file)
            | {"name": file.path.relative_to(place.top), "tokens": _tokens(file.block)}
            | {"state": file.reason or STATES.get(file.action, "up to date")}
            for file in plan.files
        ],
    }
