"""What the views of the board and the wiki share: login, project, headers and errors."""

from collections.abc import Callable
from functools import wraps

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from bus import context
from memory.access import actors, rights, viewers
from memory.access.roles import Capability
from memory.admin.base import REFUSALS
from memory.core.errors import AisquareError
from memory.models import User
from memory.projects import masking, places, scope
from memory.store import failures

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
DEEDS: dict[str, str] = {
    Capability.TASKS: "work on the bus",
    Capability.WRITE: "change the wiki",
    Capability.DELETE: "remove a page",
}
View = Callable[..., HttpResponseBase]


def seated(view: View) -> View:
    """Call the view with the logged-in person's seat at the project that `?project=` names."""

    @wraps(view)
    def guarded(request: HttpRequest, **parts: str) -> HttpResponseBase:
        response: HttpResponseBase
        try:
            if request.user.is_authenticated:
                ctx = _seat(request)
                _require_capability(request, ctx, view)
                response = view(request, ctx, **parts)
            elif _is_page(request):
                response = redirect_to_login(request.get_full_path(), "admin:login")
            else:
                response = HttpResponse(status=401)
        except REFUSALS as problem:
            response = _explained(request, failures.explain(problem))
        response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
        # Tells the script that this, unlike a refusal by a proxy or by Django, is fit to show.
        response["X-Board"] = "1"
        return response

    return never_cache(guarded)


def _seat(request: HttpRequest) -> context.BusContext:
    assert isinstance(request.user, User)
    actor = actors.person(request.user, "web")
    named = request.GET.get("project")
    return context.at(actor, places.by_name(named) if named else scope.place_for(actor))


def _require_capability(request: HttpRequest, ctx: context.BusContext, view: View) -> None:
    """Any member may look. A view that takes a POST must say what that `needs`."""
    if not viewers.current():
        return
    needed = getattr(view, "needs", Capability.READ if request.method in ("GET", "HEAD") else None)
    project_id = ctx.place.project.pk
    if needed is None:
        rights.refuse(ctx.actor, "use this page", "It does not say who may.", project_id)
    rights.require(ctx.actor, needed, project_id, DEEDS.get(needed, "look at this project"))


def _is_page(request: HttpRequest) -> bool:
    """The parts that a script fetches have no name."""
    return bool(request.resolver_match and request.resolver_match.url_name)


def _explained(request: HttpRequest, problem: AisquareError) -> HttpResponse:
    status = {"not_found": 404, "not_allowed": 403}.get(problem.code, 400)
    if problem.code.startswith(("store_", "io_", "internal_")):
        status = 503
    template = "site/problem.html" if _is_page(request) else "board/problem.html"
    said = masking.without_folders(problem.message)
    return render(request, template, {"problem": said}, status=status)
