"""Runs an exchange: sends the outbox and the sessions, and receives the server's changes."""

import time
from itertools import takewhile

from django.db import connection

from bus.models import Bus, Mirror, Outgoing
from bus.presence import liveness
from bus.remote.client import bootstrap, endpoint, outbox, replica
from bus.remote.wire import Json
from memory.core import caller, limits, transport
from memory.core.errors import AisquareError
from memory.store.transactions import committing_at_once, writing

# How long the server may be silent. The resident has few threads, and hands a slow call back.
TIMEOUT_S, RESIDENT_TIMEOUT_S = 3.0, 1.0
# A failure that took longer than this would be felt in a hook.
QUICK_FAILURE_S = 0.25


def refresh(bus: Bus, *, unless_within: float = 0) -> None:
    """Bring the mirror and `bus` up to date for a command. A failure is recorded, not raised."""
    mirror, who = endpoint.mirror_of(bus), caller.current()
    is_urgent = not mirror.away_since and outbox.due().filter(bus=bus.pk).exists()
    if connection.in_atomic_block or (mirror.was_tried_within(unless_within) and not is_urgent):
        return
    if mirror.hangs or not mirror.joined_at:
        who.require_own_process()
    trouble = attempt(bus, RESIDENT_TIMEOUT_S if who.in_resident else TIMEOUT_S)
    if trouble and endpoint.mirror_of(bus).hangs:
        who.require_own_process()


def attempt(bus: Bus, timeout: float) -> AisquareError | None:
    """Run an exchange, and record and return its failure, so that others need not try too."""
    began = time.monotonic()
    with committing_at_once():
        try:
            liveness.sweep(bus)
            catch_up(bus, timeout)
        except AisquareError as trouble:
            endpoint.note_away(bus, trouble, hangs=time.monotonic() - began > QUICK_FAILURE_S)
            return trouble
    return None


def catch_up(bus: Bus, timeout: float, *, with_presence: bool = True) -> None:
    """Exchange until the outbox is empty and the mirror complete. Download a new one first."""
    has_joined = False
    while True:
        mirror = endpoint.mirror_of(bus)
        if not mirror.joined_at:
            if has_joined:
                raise endpoint.not_understood()
            bootstrap.join(bus, mirror, timeout)
            has_joined = True
            continue
        due = list(outbox.due().filter(bus=bus.pk).order_by("pk")[: limits.RELAY_CALLS + 1])
        # Keep the order, or a note would revive a session that has left since.
        waiting = list(takewhile(lambda row: not outbox.is_note(row), due[: limits.RELAY_CALLS]))
        if due and not waiting:
            _send_note(bus, mirror, due[0], timeout)
            continue
        body = {
            "cursor": endpoint.cursor(bus, mirror),
            "calls": [row.call | {"age_s": endpoint.age(row.created_at)} for row in waiting],
            "sessions": endpoint.presence(bus) if with_presence else [],
        }
        changes = endpoint.post(bus, mirror, "exchange", body, timeout)
        if save_reply(bus, mirror, changes, waiting) and len(waiting) == len(due):
            return


def _send_note(bus: Bus, mirror: Mirror, row: Outgoing, timeout: float) -> None:
    """Send a queued note. If the server refuses it, keep it with the reason."""
    body = {"cursor": endpoint.cursor(bus, mirror), "call": row.call}
    try:
        save_reply(bus, mirror, endpoint.post(bus, mirror, "call", body, timeout), [row])
    except AisquareError as problem:
        if problem.code in transport.FATAL:
            raise
        refused = row.call | {outbox.REFUSED: problem.message}
        with writing():
            Outgoing.objects.filter(pk=row.pk).update(call=refused)


def save_reply(bus: Bus, mirror: Mirror, changes: Json, sent: list[Outgoing]) -> bool:
    """Save a reply and delete the outbox rows sent. Return whether the mirror is complete."""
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
        raise endpoint.not_understood() from None
