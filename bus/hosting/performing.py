"""Running members' calls on the server, each exactly once."""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from bus import envvars, liveness, locking, sessions
from bus.guests import Guest, Vouched
from bus.hosting import attending, deeds
from bus.hosting.requests import AskedCall, Envelope, Report
from bus.models import Bus, Performed
from bus.relay.wire import Json
from bus.seats import Seat
from bus.tasks.transitions import STEPS
from memory.core import caller, text
from memory.core.errors import AisquareError
from memory.store.transactions import lock, writing

# A machine whose last answer was lost may be off for a holiday before it asks again.
REMEMBERED_FOR = timedelta(days=30)


def answer(guest: Guest, bus: Bus, call: AskedCall) -> Json:
    if call.check:
        guest = replace(guest, check=Vouched(**call.check.model_dump()))
    return _once(guest, bus, call, call.deed.run)


def record(guest: Guest, bus: Bus, call: Report) -> None:
    """What a hook saw cannot be refused to anyone's face, so a report that makes no sense drops."""
    deed, at = call.deed, timezone.now() - timedelta(seconds=call.age_s)

    def run(seat: Seat) -> Json:
        locking.take_bus(bus.pk)
        if isinstance(deed, deeds.Leave) and deed.reason == sessions.DIED:
            seat.actor = replace(liveness.SWEEPER, user_id=guest.user_id)
        if seat.session and (bus.is_on or isinstance(deed, deeds.Leave)):
            deed.record(seat, seat.session, at)
        return {}

    with suppress(AisquareError):
        _once(guest, bus, call, run)


def _write_for(guest: Guest, bus: Bus, call: Envelope) -> AbstractContextManager[None]:
    """The services join this transaction, so it must share the bus wherever they would."""
    deed = call.deed if isinstance(call, AskedCall) else None
    action = deed.action if isinstance(deed, deeds.Apply) and not deed.force else ""
    is_step = action in STEPS or isinstance(deed, deeds.Add | deeds.ClaimTask | deeds.ClaimChosen)
    session_id = guest.inward(text.one_line(call.actor.session_id))
    if is_step and bus.is_on and session_id and bus.sessions.filter(pk=session_id).exists():
        return locking.sharing(bus.pk, saves_entry=action == "done")
    return writing()


def _once(guest: Guest, bus: Bus, call: Envelope, run: Callable[[Seat], Json]) -> Json:
    key = hashlib.sha256(f"{guest.user_id} {bus.pk} {call.id}".encode(errors="replace")).hexdigest()
    who = caller.current()
    env = {**who.env, envvars.LEASE: str(call.lease_s / 60)}
    with caller.serving(replace(who, env=env)), _write_for(guest, bus, call):
        lock(key)
        if earlier := Performed.objects.filter(pk=key).first():
            return dict(earlier.outcome)
        outcome = run(attending.seat_of(guest, bus, call.actor))
        Performed.objects.create(pk=key, project_id=bus.pk, outcome=outcome)
    if key.startswith("00"):
        with writing():
            Performed.objects.filter(created_at__lt=timezone.now() - REMEMBERED_FOR).delete()
    return outcome
