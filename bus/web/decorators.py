"""The decorator for the board's views."""

from functools import wraps

from django.http import HttpRequest, HttpResponseBase

from bus import context
from memory.projects.scope import Scope
from memory.web.decorators import View, project_view


def board_view(view: View) -> View:
    """Like `project_view`, but call the view with a BusContext."""

    @wraps(view)
    def at_bus(request: HttpRequest, here: Scope, **parts: str) -> HttpResponseBase:
        return view(request, context.at(here.actor, here.place), **parts)

    return project_view(at_bus)
