"""REST routes through which members' machines share a bus. Only `aisquare` calls them."""

from django.http import HttpRequest

from bus import backends, context
from bus.context import BusContext
from bus.local import LocalBackend
from bus.members import RemoteMember
from bus.models import Bus
from bus.remote.server import changes, executor, presence, schemas, uploads
from bus.remote.wire import Json
from memory.access import rights
from memory.access.roles import Capability
from memory.accounts import auth
from memory.api.permissions import ANY_KEY, GuardedRouter
from memory.core import text
from memory.core.errors import AisquareError
from memory.models import OWNER_ID, Project, User
from memory.projects import places
from memory.store.transactions import writing

# Each route asks for its right in the project that its path names.
router = GuardedRouter(tags=["relay"], writes=ANY_KEY)
DIVERGED = {"diverged": True}


@router.post("relay/{id}/exchange", response=Json)
def relay_exchange(request: HttpRequest, id: str, body: schemas.ExchangeRequest) -> Json:
    """Hear what a machine's sessions did, and give what its copy of the bus lacks."""
    ctx, member = _arriving(request, id, body.machine, Capability.READ, "read the bus")
    if changes.has_diverged(ctx.bus, body.cursor):
        return DIVERGED
    # A reader's sessions look on, and are not on the board.
    if (body.calls or body.sessions) and rights.allows(ctx.actor, Capability.TASKS, ctx.bus.pk):
        # A machine reports only while its copy is on.
        _save_bus(ctx, opts_in=True)
        for call in body.calls:
            executor.record(member, ctx.bus, call)
        if ctx.bus.is_on:
            presence.save_reports(member, ctx.bus, body.sessions)
    return changes.after(member, ctx.bus, body.cursor)


@router.post("relay/{id}/call", response=Json)
def relay_call(request: HttpRequest, id: str, body: schemas.CallRequest) -> Json:
    """Run one write of the bus for a member. The same call id again gives the first outcome."""
    ctx, member = _arriving(request, id, body.machine, Capability.TASKS, "work on the bus")
    if changes.has_diverged(ctx.bus, body.cursor):
        return DIVERGED
    _save_bus(ctx)
    outcome = executor.answer(member, ctx.bus, body.call)
    return changes.after(member, ctx.bus, body.cursor) | {"outcome": outcome}


@router.post("relay/{id}/carry", response=Json)
def relay_carry(request: HttpRequest, id: str, body: schemas.UploadRequest) -> Json:
    """Take in tasks and events that a machine had before its project came online."""
    ctx, member = _arriving(request, id, body.machine, Capability.TASKS, "upload tasks")
    _save_bus(ctx, opts_in=body.is_on)
    presence.save_reports(member, ctx.bus, body.sessions)
    uploads.adopt(ctx, body)
    return {}


def _arriving(
    request: HttpRequest, project_id: str, machine: str, needed: str, action: str
) -> tuple[BusContext, RemoteMember]:
    """Check the member's rights, and return their context on this server's own bus."""
    actor, project_id = auth.person_of(request, "relay"), text.one_line(project_id)[:64]
    rights.require(actor, needed, project_id, action)
    if not (project := Project.objects.filter(pk=project_id).first()):
        raise AisquareError("not_found", "There is no such project here, or you are not in it.")
    context.require_team()
    bus = context.bus_of(places.place_of(project))
    backend = backends.current(bus)
    if not isinstance(backend, LocalBackend):
        message = "This server's project is itself online at another. Log in to that one."
        raise AisquareError("invalid_state", message)
    backend.refresh()
    names = dict(
        User.objects.filter(pk__in=(OWNER_ID, actor.user_id)).values_list("pk", "username")
    )
    ctx = context.at_bus(actor, bus)
    ctx.member = RemoteMember(actor.user_id, names[actor.user_id], names[OWNER_ID], machine)
    return ctx, ctx.member


def _save_bus(ctx: BusContext, *, opts_in: bool = False) -> None:
    if ctx.bus.mode == Bus.Mode.UNUSED:
        with writing():
            if context.save_bus(ctx).mode == Bus.Mode.UNUSED and opts_in:
                context.set_mode(ctx.bus, Bus.Mode.ON)
