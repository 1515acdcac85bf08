"""The routes through which members' machines share a bus. Only `aisquare` calls them."""

from django.http import HttpRequest

from bus import freshness, seats
from bus.guests import Guest
from bus.hosting import adopting, attending, changes, performing, requests
from bus.models import Bus
from bus.relay.wire import Json
from bus.seats import Seat
from memory import projects
from memory.accounts import rights
from memory.accounts.models import OWNER_ID, User
from memory.accounts.rights import Capability
from memory.api import callers
from memory.api.guarding import ANY_KEY, Routes
from memory.core import text
from memory.core.errors import AisquareError
from memory.models import Project
from memory.store.transactions import writing

# Each route asks for its right in the project that its path names.
router = Routes(tags=["relay"], writes=ANY_KEY)
DIVERGED = {"diverged": True}


@router.post("relay/{id}/exchange", response=Json)
def relay_exchange(request: HttpRequest, id: str, body: requests.Exchange) -> Json:
    """Hear what a machine's sessions did, and give what its copy of the bus lacks."""
    seat, guest = _arriving(request, id, body.machine, Capability.READ, "read the bus")
    if changes.has_diverged(seat.bus, body.cursor):
        return DIVERGED
    # A reader's sessions look on, and are not on the board.
    if (body.calls or body.sessions) and rights.allows(seat.actor, Capability.TASKS, seat.bus.pk):
        # A machine reports only while its copy is on.
        _save_bus(seat, opts_in=True)
        for call in body.calls:
            performing.record(guest, seat.bus, call)
        if seat.bus.is_on:
            attending.attend(guest, seat.bus, body.sessions)
    return changes.after(guest, seat.bus, body.cursor)


@router.post("relay/{id}/call", response=Json)
def relay_call(request: HttpRequest, id: str, body: requests.Call) -> Json:
    """Run one write of the bus for a member. The same call id again gives the first outcome."""
    seat, guest = _arriving(request, id, body.machine, Capability.TASKS, "work on the bus")
    if changes.has_diverged(seat.bus, body.cursor):
        return DIVERGED
    _save_bus(seat)
    outcome = performing.answer(guest, seat.bus, body.call)
    return changes.after(guest, seat.bus, body.cursor) | {"outcome": outcome}


@router.post("relay/{id}/carry", response=Json)
def relay_carry(request: HttpRequest, id: str, body: requests.Carry) -> Json:
    """Take in tasks and events that a machine had before its project came online."""
    seat, guest = _arriving(request, id, body.machine, Capability.TASKS, "upload tasks")
    _save_bus(seat, opts_in=body.is_on)
    attending.attend(guest, seat.bus, body.sessions)
    adopting.adopt(seat, body)
    return {}


def _arriving(
    request: HttpRequest, project_id: str, machine: str, needed: str, deed: str
) -> tuple[Seat, Guest]:
    actor, project_id = callers.person_of(request, "relay"), text.one_line(project_id)[:64]
    rights.require(actor, needed, project_id, deed)
    if not (project := Project.objects.filter(pk=project_id).first()):
        raise AisquareError("not_found", "There is no such project here, or you are not in it.")
    seats.require_team()
    bus = seats.bus_of(projects.place_of(project))
    if freshness.is_online(bus):
        message = "This server's project is itself online at another. Log in to that one."
        raise AisquareError("invalid_state", message)
    freshness.look(bus)
    names = dict(
        User.objects.filter(pk__in=(OWNER_ID, actor.user_id)).values_list("pk", "username")
    )
    seat = seats.at_bus(actor, bus)
    seat.guest = Guest(actor.user_id, names[actor.user_id], names[OWNER_ID], machine)
    return seat, seat.guest


def _save_bus(seat: Seat, *, opts_in: bool = False) -> None:
    if seat.bus.mode == Bus.Mode.UNUSED:
        with writing():
            if seats.save_bus(seat).mode == Bus.Mode.UNUSED and opts_in:
                seats.set_mode(seat.bus, Bus.Mode.ON)
