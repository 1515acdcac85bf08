"""Sends requests to the team server's bus routes, and records whether it can be reached."""

from datetime import datetime
from typing import Any

from django.utils import timezone

from bus.models import Bus, Mirror, Session
from bus.remote import wire
from bus.remote.wire import Json
from memory.core import limits, transport
from memory.core.errors import AisquareError
from memory.store.transactions import writing
from memory.sync import links


def post(bus: Bus, mirror: Mirror, route: str, body: Json, timeout: float) -> Any:
    """Send a request, and return the reply. Never call it while the write lock is held."""
    if not (link := links.online(bus.pk)):
        raise AisquareError(transport.NOT_LOGGED_IN, "This project is no longer online. Try again.")
    path, body = f"relay/{link.server_project}/{route}", body | {"machine": mirror.machine}
    return transport.call(link.login(), "POST", path, body, timeout)


def mirror_of(bus: Bus) -> Mirror:
    """Return the bus's Mirror, and refresh `bus`, which another process may have advanced."""
    mirror = Mirror.objects.select_related("bus").get(pk=bus.pk)
    bus.mode, bus.last_seq = mirror.bus.mode, mirror.bus.last_seq
    return mirror


def cursor(bus: Bus, mirror: Mirror) -> Json:
    """Return how far the mirror has come, for the server to send what follows."""
    return {"seq": bus.last_seq} | wire.write(mirror, ("last_event", "last_task", "as_of"))


def presence(bus: Bus) -> list[Json]:
    """Describe this machine's live sessions. Times go as ages, so the clocks need not agree."""
    if not bus.is_on:
        return []
    here = Session.objects.filter(bus_id=bus.pk, is_elsewhere=False).live()
    return [
        wire.write(session, (*wire.PRESENCE, "lease_s"))
        | {
            "is_asking": bool(session.asking_since),
            "beat": session.last_seen_at.isoformat(),
            "silent_s": age(session.last_seen_at),
            "edited_s": session.last_edit_at and age(session.last_edit_at),
        }
        for session in here.order_by("-last_seen_at")[: limits.RELAY_SESSIONS]
    ]


def note_away(
    bus: Bus, trouble: AisquareError, *, hangs: bool, unless_tried_since: datetime | None = None
) -> None:
    """Record an outage on the Mirror, where every process of this home sees it."""
    now, mirror = timezone.now(), Mirror.objects.filter(pk=bus.pk)
    if unless_tried_since:
        mirror = mirror.exclude(tried_at__range=(unless_tried_since, now))
    with writing():
        mirror.filter(away_since=None).update(away_since=now)
        mirror.update(
            tried_at=now, away_code=trouble.code[:64], away_message=trouble.message, hangs=hangs
        )


def not_understood() -> AisquareError:
    # Going back is no remedy, since an older version refuses a store that a newer one migrated.
    fix = "Upgrade aisquare on the server or here, wherever it is older."
    return AisquareError(transport.AWAY, f"The server's answer was not understood. {fix}")


def age(moment: datetime) -> float:
    return max((timezone.now() - moment).total_seconds(), 0)
