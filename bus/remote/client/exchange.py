"""One round trip: what happened here goes up, and what happened on the bus comes down."""

import time
from datetime import datetime
from itertools import takewhile
from typing import Any

from django.db import connection
from django.utils import timezone

from bus.models import Bus, Mirror, Outgoing, Session
from bus.presence import liveness
from bus.remote import wire
from bus.remote.client import outbox, replica
from bus.remote.wire import Json
from memory.core import caller, limits, transport
from memory.core.errors import AisquareError
from memory.store.transactions import committing_at_once, writing
from memory.sync import links

# How long the server may be silent. The resident has few threads, and hands a slow call back.
PATIENCE_S, RESIDENT_PATIENCE_S = 3.0, 1.0
# A failure that took longer than this would be felt in a hook.
QUICK_FAILURE_S = 0.25


def refresh(bus: Bus, *, unless_within: float = 0) -> None:
    """Bring the copy and `bus` up to date, for a command. `freshness.trouble` tells of failure."""
    mirror, who = mirror_of(bus), caller.current()
    is_urgent = not mirror.away_since and outbox.due().filter(bus=bus.pk).exists()
    if connection.in_atomic_block or (mirror.was_tried_within(unless_within) and not is_urgent):
        return
    if mirror.hangs or not mirror.joined_at:
        who.require_own_process()
    trouble = attempt(bus, RESIDENT_PATIENCE_S if who.in_resident else PATIENCE_S)
    if trouble and mirror_of(bus).hangs:
        who.require_own_process()


def attempt(bus: Bus, patience: float) -> AisquareError | None:
    """Exchange, and record how that went, for those who would rather not try themselves."""
    began = time.monotonic()
    with committing_at_once():
        try:
            liveness.sweep(bus)
            catch_up(bus, patience)
        except AisquareError as trouble:
            note_away(bus, trouble, hangs=time.monotonic() - began > QUICK_FAILURE_S)
            return trouble
    return None


def catch_up(bus: Bus, patience: float, *, with_presence: bool = True) -> None:
    has_joined = False
    while True:
        mirror = mirror_of(bus)
        if not mirror.joined_at:
            from bus.remote.client import lifecycle

            if has_joined:
                raise not_understood()
            lifecycle.join(bus, mirror, patience)
            has_joined = True
            continue
        due = list(outbox.due().filter(bus=bus.pk).order_by("pk")[: limits.RELAY_CALLS + 1])
        # In their order, or a note would bring back a session that has left since.
        waiting = list(takewhile(lambda row: not outbox.is_note(row), due[: limits.RELAY_CALLS]))
        if due and not waiting:
            _hand_in_note(bus, mirror, due[0], patience)
            continue
        body = {
            "cursor": cursor(bus, mirror),
            "calls": [row.call | {"age_s": _age(row.created_at)} for row in waiting],
            "sessions": presence(bus) if with_presence else [],
        }
        changes = post(bus, mirror, "exchange", body, patience)
        if take(bus, mirror, changes, waiting) and len(waiting) == len(due):
            return


def _hand_in_note(bus: Bus, mirror: Mirror, row: Outgoing, patience: float) -> None:
    body = {"cursor": cursor(bus, mirror), "call": row.call}
    try:
        take(bus, mirror, post(bus, mirror, "call", body, patience), [row])
    except AisquareError as problem:
        if problem.code in transport.FATAL:
            raise
        refused = row.call | {outbox.REFUSED: problem.message}
        with writing():
            Outgoing.objects.filter(pk=row.pk).update(call=refused)


def take(bus: Bus, mirror: Mirror, changes: Json, sent: list[Outgoing]) -> bool:
    """Put a reply into the copy. Gives whether that is now complete."""
    try:
        with writing():
            same_copy = Mirror.objects.filter(pk=bus.pk, joined_at=mirror.joined_at)
            if changes["diverged"]:
                same_copy.update(joined_at=None)
                return False
            if sent:
                Outgoing.objects.filter(pk__in=[row.pk for row in sent]).delete()
            if current := same_copy.first():
                replica.apply(bus, current, changes)
            return not changes["more"]
    except (KeyError, TypeError, ValueError):
        raise not_understood() from None


def post(bus: Bus, mirror: Mirror, route: str, body: Json, patience: float) -> Any:
    """Never call it while the write lock is held."""
    if not (link := links.online(bus.pk)):
        raise AisquareError(transport.NOT_LOGGED_IN, "This project is no longer online. Try again.")
    path, body = f"relay/{link.server_project}/{route}", body | {"machine": mirror.machine}
    return transport.call(link.login(), "POST", path, body, patience)


def mirror_of(bus: Bus) -> Mirror:
    """Also reads the bus again, since another process may have brought it further."""
    mirror = Mirror.objects.select_related("bus").get(pk=bus.pk)
    bus.mode, bus.last_seq = mirror.bus.mode, mirror.bus.last_seq
    return mirror


def cursor(bus: Bus, mirror: Mirror) -> Json:
    return {"seq": bus.last_seq} | wire.write(mirror, ("last_event", "last_task", "as_of"))


def presence(bus: Bus) -> list[Json]:
    """Times go as ages, which need no agreement between clocks."""
    if not bus.is_on:
        return []
    here = Session.objects.filter(bus_id=bus.pk, is_elsewhere=False).live()
    return [
        wire.write(session, (*wire.PRESENCE, "lease_s"))
        | {
            "is_asking": bool(session.asking_since),
            "beat": session.last_seen_at.isoformat(),
            "silent_s": _age(session.last_seen_at),
            "edited_s": session.last_edit_at and _age(session.last_edit_at),
        }
        for session in here.order_by("-last_seen_at")[: limits.RELAY_SESSIONS]
    ]


def note_away(
    bus: Bus, trouble: AisquareError, *, hangs: bool, unless_tried_since: datetime | None = None
) -> None:
    now, mirror = timezone.now(), Mirror.objects.filter(pk=bus.pk)
    if unless_tried_since:
        mirror = mirror.exclude(tried_at__range=(unless_tried_since, now))
    with writing():
        mirror.filter(away_since=None).update(away_since=now)
        mirror.update(
            tried_at=now, away_code=trouble.code[:64], away_message=trouble.message, hangs=hangs
        )


def not_understood() -> AisquareError:
    message = "The server's answer was not understood. Run the same version of aisquare as it does."
    return AisquareError(transport.AWAY, message)


def _age(moment: datetime) -> float:
    return max((timezone.now() - moment).total_seconds(), 0)
