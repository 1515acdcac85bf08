"""Blocking until there is work, for agents that no hook can wake."""

from django.utils import timezone

from bus import envvars, liveness, seats
from bus.models import Task
from bus.seats import Seat
from bus.tasks import claims, reading
from memory.store.changes import each_change

LOOK_EVERY_S = 1


def wait_for_task(
    seat: Seat, role: str, status: str, seconds: float, *, claim: bool
) -> Task | None:
    """Ending a wait is a wake-up, so a remote caller's unapproved task does not end it."""
    for _ in each_change(seconds, LOOK_EVERY_S):
        seat.bus = seats.bus_of(seat.bus_place)
        liveness.sweep(seat.bus)
        _stay_alive(seat)
        if task := reading.next_ready(seat, role, status, trusted_only=True):
            task = claims.claim_next(seat, role, status, trusted_only=True) if claim else task
        if task:
            return task
    return None


def _stay_alive(seat: Seat) -> None:
    session = seat.session
    if session and timezone.now() - session.last_seen_at > envvars.lease() / 2:
        with seats.acting(seat):
            pass
