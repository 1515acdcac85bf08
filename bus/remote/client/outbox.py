"""Queues reports of what sessions did here, until the server has them."""

from typing import Any

from django.db.models import QuerySet

from bus import envvars
from bus.models import Outgoing, Session
from memory.access.actors import Actor
from memory.core import ids

# Past this many, only arrivals and departures are queued, since claims depend on those.
MAX_WAITING = 2_000
ESSENTIAL = ("arrive", "leave")
NOTE = "send_note"
# The key under which a refused note's call holds the server's reason.
REFUSED = "refused"


def due() -> QuerySet[Outgoing]:
    return Outgoing.objects.exclude(call__has_key=REFUSED)


def notes(bus_id: str) -> list[Outgoing]:
    """Return the queued notes, including refused ones."""
    return list(Outgoing.objects.filter(bus=bus_id, call__deed__name=NOTE).order_by("pk"))


def is_note(row: Outgoing) -> bool:
    return bool(row.call["deed"]["name"] == NOTE)


def add(session: Session, name: str, **arguments: Any) -> None:
    """Queue a report.

    Call inside the transaction of the change, so that the two commit together.
    """
    if name not in ESSENTIAL and Outgoing.objects.count() >= MAX_WAITING:
        return
    call = envelope(ids.new("call"), session.actor("hook"), name, arguments)
    Outgoing.objects.create(bus_id=session.bus_id, session_id=session.pk, call=call)


def envelope(call_id: str, actor: Actor, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """Return a call as it is sent and stored. Its name and arguments are under the key "deed"."""
    told = ("kind", "surface", "agent", "session_id", "role", "label")
    return {
        "id": call_id,
        "actor": {field: getattr(actor, field) for field in told},
        "lease_s": envvars.lease().total_seconds(),
        "deed": {"name": name, **arguments},
    }
