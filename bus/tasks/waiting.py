"""Blocking until there is work, for agents that no hook can wake."""

from django.db import OperationalError
from django.utils import timezone

from bus import envvars, freshness, seats
from bus.models import Task
from bus.seats import Seat
from bus.tasks import claims, reading
from memory.store.changes import each_change

LOOK_EVERY_S = 1


def wait_for_task(
    seat: Seat, role: str, status: str, seconds: float, *, claim: bool
) -> Task | None:
    """Ending a wait is a wake-up, so a remote caller's unapproved task does not end it."""
    failure = None
    for _ in each_change(seconds, LOOK_EVERY_S):
        # A store that is locked or restarting is no reason to stop waiting.
        try:
            if task := _look(seat, role, status, claim):
                return task
            failure = None
        except OperationalError as problem:
            failure = problem
    if failure:
        raise failure
    return None


def _look(seat: Seat, role: str, status: str, claim: bool) -> Task | None:
    seat.bus = seats.bus_of(seat.bus_place)
    freshness.watch(seat.bus)
    if freshness.trouble(seat.bus):
        return None
    _stay_alive(seat)
    task = reading.next_ready(seat, role, status, trusted_only=True)
    return claims.claim_next(seat, role, status, trusted_only=True) if task and claim else task


def _stay_alive(seat: Seat) -> None:
    session = seat.session
    if session and timezone.now() - session.last_seen_at > envvars.lease() / 2:
        with seats.acting(seat):
            pass
