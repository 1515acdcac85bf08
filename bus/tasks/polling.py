"""Waits until a task is ready, for agents that no hook can wake."""

from django.db import OperationalError
from django.utils import timezone

from bus import backends, context, envvars
from bus.context import BusContext
from bus.models import Task
from bus.tasks import selectors
from memory.store.changes import each_change

LOOK_EVERY_S = 1


def wait_for_task(
    ctx: BusContext, role: str, status: str, seconds: float, *, claim: bool
) -> Task | None:
    """Wait up to `seconds` for a ready task, and claim it if asked to.

    Ending the wait is a wake-up, so a task that awaits approval does not end it.
    """
    failure = None
    for _ in each_change(seconds, LOOK_EVERY_S):
        # A store that is locked or restarting is no reason to stop waiting.
        try:
            if task := _look(ctx, role, status, claim):
                return task
            failure = None
        except OperationalError as problem:
            failure = problem
    if failure:
        raise failure
    return None


def _look(ctx: BusContext, role: str, status: str, claim: bool) -> Task | None:
    ctx.bus = context.bus_of(ctx.bus_place)
    backends.current(ctx.bus).watch()
    if backends.of(ctx.bus).trouble():
        return None
    _stay_alive(ctx)
    task = selectors.next_ready(ctx, role, status, trusted_only=True)
    return (
        backends.of(ctx.bus).claim_next(ctx, role, status, trusted_only=True)
        if task and claim
        else task
    )


def _stay_alive(ctx: BusContext) -> None:
    session = ctx.session
    if session and timezone.now() - session.last_seen_at > envvars.lease() / 2:
        with context.acting(ctx):
            pass
