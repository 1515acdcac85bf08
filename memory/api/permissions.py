"""Declares and checks the capability that each route needs.

On a team server, a route that declares none is refused.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django.http import HttpRequest
from ninja import Router

from memory.access import audit, rights, viewers
from memory.access.roles import Capability
from memory.api import callers
from memory.projects import scope

View = TypeVar("View", bound=Callable[..., Any])

# For a route that is open to every key, because its service decides.
ANY_KEY = "any key"


def needs(capability: str) -> Callable[[View], View]:
    """Give one route a capability other than its router's. Put it below the route's decorator."""

    def mark(view: View) -> View:
        view.needs = capability  # type: ignore[attr-defined]
        return view

    return mark


class GuardedRouter(Router):
    """A router that says which capability its GET routes need, and which its other routes need."""

    def __init__(self, *, writes: str, reads: str = Capability.READ, **options: Any) -> None:
        super().__init__(**options)
        self.reads, self.writes = reads, writes

    def add_api_operation(self, path: str, methods: list[str], view: Any, **options: Any) -> None:  # type: ignore[override]
        if not hasattr(view, "needs"):
            view.needs = self.reads if methods == ["GET"] else self.writes
        super().add_api_operation(path, methods, view, **options)


def guarded(run: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap an operation in the check of its capability.

    Services check again in more detail, since they know the entry and the project.
    """

    @wraps(run)
    def checked(request: HttpRequest, **arguments: Any) -> Any:
        viewer = viewers.current()
        if viewer is None or (needed := getattr(run, "needs", None)) == ANY_KEY:
            return run(request, **arguments)
        actor, operation = callers.actor_named(request, ""), run.__name__.replace("_", " ")
        if needed is None:
            rights.refuse(actor, operation, "This route does not say who may call it.")
        if needed not in viewer.capabilities:
            rights.refuse_for_want_of(actor, needed, operation, _project_id(request))
        answer = run(request, **arguments)
        if needed == Capability.WRITE and not audit.has_a_write():
            audit.record(actor, operation, _project_id(request))
        return answer

    return checked


def _project_id(request: HttpRequest) -> str | None:
    return scope.project_id_if_any(request.GET.get("project", ""))
