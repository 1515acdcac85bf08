"""Runs the worker's loop: until nothing is due, until it has been idle a while, or for ever."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from django.db import OperationalError
from django.utils import timezone

from memory.background import SWITCH, queue, registry, runfiles, runner
from memory.background.runner import JobResult
from memory.core import caller
from memory.store import location, schema

# Long enough for one process to serve a burst of notes.
LINGER_S = 10
# How long it stays for work that is held up, as by a server that is away.
HELD_UP_S = 600
POLL_S = 0.2
# Work can fall due without a wake-up: a failed job's pause ends, or the caller had the worker
# turned off.
LOOK_EVERY_S = 15

logger = logging.getLogger(__name__)


class Worker:
    """Queues due jobs and runs them. `on_ran` gets each result; `on_wait` reports a wait."""

    def __init__(
        self,
        on_ran: Callable[[JobResult], None] = lambda ran: None,
        on_wait: Callable[[], None] = lambda: None,
    ) -> None:
        self.on_ran, self.on_wait = on_ran, on_wait
        self.started = timezone.now()

    def drain(self) -> None:
        """Run jobs until none is due or queued, whichever worker runs them.

        Workers take turns, so this one need not wait for an idle one to leave, and works with
        its own caller's PATH and settings.
        """
        with waking_nobody():
            while schema.is_current() and self._round():
                time.sleep(POLL_S / 4)

    def on_demand(self, lock: int | None) -> None:
        """Work until idle, holding the WORKER lock in the descriptor `lock`, and release it."""
        while lock is not None:
            try:
                self._work_until_idle()
            finally:
                os.close(lock)
            # Check again: a wake-up that came while we held the lock started no worker.
            lock = runfiles.take(runfiles.WORKER) if runfiles.path(runfiles.WAKE).exists() else None

    def stay(self) -> None:
        """Run jobs as they fall due, for as long as the store exists and is current."""
        for _ in wakeups(lambda: True):
            try:
                self.drain()
            except OperationalError as problem:
                logger.warning("The store cannot be used for now: %s", problem)

    def _work_until_idle(self) -> None:
        runfiles.take_wake()
        self.drain()
        until = time.monotonic() + HELD_UP_S
        while _woken_within(LINGER_S) or (time.monotonic() < until and _is_held_up()):
            self.drain()

    def _round(self) -> bool:
        """Run each due job once, and return whether there may be more to do.

        One run each keeps a long backlog of one kind from delaying the others.
        """
        with ExitStack() as turn:
            try:
                turn.enter_context(runfiles.holding(runfiles.TURN, wait=1))
            except TimeoutError:
                self.on_wait()
                return True
            runner.free_leases()
            queue.enqueue_due(self.started)
            rows = queue.rows()
            for row in rows:
                if ran := runner.run(row):
                    self.on_ran(ran)
                else:
                    self.on_wait()
        return bool(rows)


def wakeups(goes_on: Callable[[], bool]) -> Iterator[None]:
    """Yield whenever work may be due, taking the WORKER lock as soon as it is free."""
    lock, next_look = None, 0.0
    try:
        while goes_on() and location.exists():
            if lock is None and (lock := runfiles.take(runfiles.WORKER)) is not None:
                next_look = 0
            if (lock is not None and runfiles.take_wake()) or time.monotonic() >= next_look:
                with suppress(OperationalError):
                    if not schema.is_current():
                        return
                next_look = time.monotonic() + LOOK_EVERY_S
                yield
            time.sleep(POLL_S)
    finally:
        if lock is not None:
            os.close(lock)


@contextmanager
def waking_nobody() -> Iterator[None]:
    """Turn `wake_worker` off inside the block, since this worker will see new work."""
    who = caller.current()
    with caller.serving(replace(who, env={**who.env, SWITCH: "0"}, state=caller.CallState())):
        yield


def _is_held_up() -> bool:
    can_look = location.exists() and schema.is_current()
    return can_look and registry.is_held_up()


def _woken_within(seconds: float) -> bool:
    """Wait up to `seconds` for a wake-up, and return whether one came."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and location.exists():
        time.sleep(POLL_S)
        if runfiles.take_wake():
            return True
    return False
