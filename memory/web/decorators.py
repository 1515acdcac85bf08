"""The decorators that give an app's pages their login, project, rights, headers and errors."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from memory.access import rights, viewers
from memory.access.roles import Capability
from memory.core.errors import AisquareError
from memory.models import User
from memory.projects import masking, places, scope
from memory.store import failures

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
LOOKING = (Capability.READ, "look at this project")
View = Callable[..., HttpResponseBase]
Marked = TypeVar("Marked", bound=View)


def needs(capability: str, operation: str) -> Callable[[Marked], Marked]:
    """Say which capability a view needs on a team server. `operation` completes "You may not"."""

    def mark(view: Marked) -> Marked:
        vars(view)["needs"] = (capability, operation)
        return view

    return mark


def project_view(view: View) -> View:
    """Call the view with the logged-in person's Scope in the project that `?project=` names."""

    @wraps(view)
    def guarded(request: HttpRequest, **parts: str) -> HttpResponseBase:
        response: HttpResponseBase
        try:
            if request.user.is_authenticated:
                here = _scope(request)
                _require_capability(request, here, view)
                response = view(request, here, **parts)
            elif _is_page(request):
                response = redirect_to_login(request.get_full_path(), "admin:login")
            else:
                response = HttpResponse(status=401)
        except failures.REFUSALS as problem:
            response = _explained(request, failures.explain(problem))
        response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
        # Tells the script that this, unlike a refusal by a proxy or by Django, is fit to show.
        response["X-Board"] = "1"
        return response

    return never_cache(guarded)


def _scope(request: HttpRequest) -> scope.Scope:
    assert isinstance(request.user, User)
    actor = request.user.actor("web")
    named = request.GET.get("project")
    return scope.Scope(actor, places.by_name(named) if named else scope.place_for(actor))


def _require_capability(request: HttpRequest, here: scope.Scope, view: View) -> None:
    """Let any member look. Refuse a POST to a view that does not say what it `needs`."""
    if not viewers.current():
        return
    is_reading = request.method in ("GET", "HEAD")
    needed = getattr(view, "needs", LOOKING if is_reading else None)
    project_id = here.place.project.pk
    if needed is None:
        rights.refuse(here.actor, "use this page", "It does not say who may.", project_id)
    capability, operation = needed
    rights.require(here.actor, capability, project_id, operation)


def _is_page(request: HttpRequest) -> bool:
    """Return whether a whole page was asked for.

    The parts that a script fetches have no URL name.
    """
    return bool(request.resolver_match and request.resolver_match.url_name)


def _explained(request: HttpRequest, problem: AisquareError) -> HttpResponse:
    status = {"not_found": 404, "not_allowed": 403}.get(problem.code, 400)
    if problem.code.startswith(("store_", "io_", "internal_")):
        status = 503
    template = "site/problem.html" if _is_page(request) else "site/problem_part.html"
    said = masking.without_folders(problem.message)
    return render(request, template, {"problem": said}, status=status)
