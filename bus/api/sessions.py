"""REST routes for sessions."""

from typing import Any

from django.http import HttpRequest
from ninja import Query, Status
from ninja.pagination import paginate

from bus import backends, context, serializers
from bus.api import schemas
from bus.api.contexts import context_at, team_context_of
from bus.context import BusContext
from bus.models import Session, State
from bus.presence import hookless, sessions
from memory.access import actors
from memory.access.roles import Capability
from memory.api import callers
from memory.api.base import Pagination, Signed, saved
from memory.api.permissions import GuardedRouter
from memory.core import intake, text
from memory.core.errors import AisquareError
from memory.projects import places

router = GuardedRouter(tags=["sessions"], writes=Capability.TASKS)


@router.get("sessions", response=list[serializers.SessionOut])
@paginate(Pagination)
def list_sessions(request: HttpRequest, filters: Query[schemas.SessionFilters]) -> Any:
    """Local and remote sessions on the project's bus, the most recently started first."""
    found = Session.objects.filter(bus_id=team_context_of(request).bus.pk)
    if filters.live:
        found = found.live()
    if filters.role:
        found = found.filter(role__iexact=text.one_line(filters.role))
    if filters.state:
        found = found.filter(state=intake.choice(filters.state, "state", State.values))
    return found.order_by("-started_at", "pk")


@router.post("sessions", response={201: schemas.SavedSession, 200: schemas.SavedSession})
def register_session(request: HttpRequest, body: schemas.NewSession | None = None) -> Status:
    """Join the board, or come back to it. Any write to the bus also does so, without a role."""
    body = body or schemas.NewSession.model_validate({})
    actor = callers.actor_named(request, callers.named_session(request, body, body.name))
    ctx = context_at(actor, callers.scope_of(request).place)
    is_new = ctx.session is None
    session = hookless.report(ctx, role=body.role, focus=body.focus, state=body.state)
    return saved(serializers.session(session), created=is_new)


@router.get("sessions/{id}", response=serializers.SessionOut)
def get_session(request: HttpRequest, id: str) -> serializers.SessionOut:
    """By its id or its name; a local one also by the start of its id."""
    return serializers.session(_session(id))


@router.patch("sessions/{id}", response=serializers.SessionOut)
def change_session(
    request: HttpRequest, id: str, body: schemas.SessionChanges | None = None
) -> serializers.SessionOut:
    """Set a role, focus or state. With no field at all, it only renews the session's leases."""
    changes = body.model_dump(exclude={"session"}) if body else {}
    return serializers.session(hookless.report(_own_context(request, id, body), **changes))


@router.post("sessions/{id}/end", response=serializers.SessionOut)
def end_session(
    request: HttpRequest, id: str, body: Signed | None = None
) -> serializers.SessionOut:
    """Leave the board. The session's claims are given back."""
    ctx = _own_context(request, id, body)
    assert ctx.session
    if not ctx.session.ended_at:
        sessions.end(ctx, "other")
        backends.current(ctx.bus).refresh()
    return serializers.session(ctx.session)


@router.delete("sessions/{id}", response=serializers.SessionOut)
def delete_session(request: HttpRequest, id: str) -> serializers.SessionOut:
    """The same as `end`: the session stays on record."""
    return end_session(request, id)


def _session(ref: str) -> Session:
    context.require_team()
    ref = text.one_line(ref)
    whole = ref if ref.startswith(callers.PREFIX) else callers.PREFIX + ref
    for session_id in dict.fromkeys([actors.own_session(whole), ref, whole]):
        if session := context.known_session(session_id):
            return session
    session = context.find_session(ref)
    # Names are whole words: "api:ci" is not short for "api:ci-2".
    if session.pk.startswith(callers.PREFIX):
        raise AisquareError("not_found", f"No session is called {ref!r}. Register it first.", ref)
    return session


def _own_context(request: HttpRequest, ref: str, body: Signed | None) -> BusContext:
    session = _session(ref)
    if not session.pk.startswith(callers.PREFIX):
        message = f"Session {session.short_id} is not a REST caller's. Only its client changes it."
        raise AisquareError("not_allowed", message, session.pk)
    if (named := callers.named_session(request, body)) not in ("", session.pk):
        message = f"You are {named}, and a session changes only itself."
        raise AisquareError("not_allowed", message, session.pk)
    ctx = context_at(callers.actor_named(request, session.pk), places.place_of(session.project))
    ctx.bus, ctx.session = session.bus, session
    return ctx
