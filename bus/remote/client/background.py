"""Refreshes a mirror on a thread, for hooks and boards that must not wait for the server."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from django.db import connection
from django.db.models import Exists, OuterRef
from django.utils import timezone

from bus.models import Bus, Mirror, Session
from bus.remote.client import endpoint, exchange, outbox
from memory.core import caller, paths, transport
from memory.core.errors import AisquareError
from memory.core.system import locks
from memory.store import failures
from memory.sync import links

# The longest that a hook waits. With the resident's own 1.5 s, it still has time to answer.
HOOK_WAIT_S = 1.0
# An exchange that takes longer than usual is waited for only if the server answers a probe.
USUAL_S, PROBE_S = 0.1, 0.25
# How long a hook waits to see whether a server that hung is back. The resident tries on alone.
RESIDENT_GLANCE_S, GLANCE_S, CONNECT_S = 0.02, 0.05, 0.3
TIMEOUT_S = 5.0
QUICK_RETRY_S = 2
SLOW_RETRY_S = (5, 60)
UPKEEP_EVERY_S = 8
# A new event ends the poll at once. Sessions change without one, and are this stale at most.
POLL_S = 5
PAUSE_S = 0.2
FOLLOW_FOR_S = 30

_followed_until: dict[str, float] = {}
_threads: dict[str, threading.Thread] = {}


def exchange_for_hook(bus: Bus, mirror: Mirror) -> None:
    """Run an exchange for a hook, and stop waiting for it at a deadline.

    It runs on a thread, so that the deadline also covers a hanging DNS lookup or a slow reply.
    """
    if not is_worth_trying(mirror):
        return
    began, clock, seconds = timezone.now(), time.monotonic(), HOOK_WAIT_S
    if mirror.hangs and mirror.trouble:
        endpoint.note_away(bus, mirror.trouble, hangs=True)
        if caller.current().in_resident:
            seconds = RESIDENT_GLANCE_S
        elif not _is_back(bus, mirror):
            return
    is_over, stop_waiting = threading.Event(), threading.Event()

    def attempt() -> None:
        try:
            exchange.attempt(Bus.objects.get(pk=bus.pk), TIMEOUT_S)
        finally:
            is_over.set()
            stop_waiting.set()

    def probe() -> None:
        if not _server_answers(bus, PROBE_S):
            stop_waiting.set()

    _in_thread(attempt)
    # Wait the whole time only if the server answers a probe.
    if not is_over.wait(min(USUAL_S, seconds)) and seconds > USUAL_S:
        _in_thread(probe)
        stop_waiting.wait(seconds - USUAL_S)
    if not is_over.is_set() and not mirror.away_since:
        message = f"It did not answer within {time.monotonic() - clock:.1f} s."
        silence = AisquareError(transport.AWAY, message)
        endpoint.note_away(bus, silence, hangs=True, unless_tried_since=began)


def _is_back(bus: Bus, mirror: Mirror) -> bool:
    """Probe a server that hung. After a long outage, tries are rare and may wait longer."""
    answers: list[bool] = []
    seconds = CONNECT_S if _retry_after(mirror) < SLOW_RETRY_S[1] else HOOK_WAIT_S
    _in_thread(lambda: answers.append(_server_answers(bus, GLANCE_S))).join(seconds)
    return any(answers)


def _server_answers(bus: Bus, timeout: float) -> bool:
    with suppress(AisquareError):
        if link := links.online(bus.pk):
            transport.probe(link.login(), timeout, to_connect=TIMEOUT_S)
            return True
    return False


def is_worth_trying(mirror: Mirror) -> bool:
    """Return whether the server is up, or the pause after its last failure is over."""
    return not (mirror.away_since and mirror.was_tried_within(_retry_after(mirror)))


def upkeep() -> None:
    """Exchange for each mirror in use: renew leases, send the outbox, notice a server's return."""
    here = Session.objects.filter(bus=OuterRef("pk"), is_elsewhere=False).live()
    waiting = outbox.due().filter(bus=OuterRef("pk"))
    in_use = Mirror.objects.filter(Exists(here) | Exists(waiting), bus__is_mirror=True)
    for mirror in in_use.select_related("bus"):
        if is_worth_trying(mirror) and not mirror.was_tried_within(UPKEEP_EVERY_S):
            _keep_running(f"upkeep {mirror.pk}", exchange.attempt, mirror.bus, TIMEOUT_S)


def follow(bus_id: str) -> None:
    """Keep pulling the server's changes into the store for the next FOLLOW_FOR_S seconds."""
    _followed_until[bus_id] = time.monotonic() + FOLLOW_FOR_S
    _keep_running(f"follow {bus_id}", _follow, bus_id)


def _follow(bus_id: str) -> None:
    """Long-poll the server. A file lock lets one process of the home do it for all."""
    lock = paths.private_folder(paths.home() / "run") / f"follow-{bus_id}"
    while time.monotonic() < _followed_until[bus_id]:
        with suppress(TimeoutError), locks.file_lock(lock, wait=0):
            while time.monotonic() < _followed_until[bus_id]:
                if not (bus := Bus.objects.filter(pk=bus_id, is_mirror=True).first()):
                    return
                if is_worth_trying(endpoint.mirror_of(bus)) and not exchange.attempt(
                    bus, TIMEOUT_S
                ):
                    _wait_for_event(bus)
                time.sleep(PAUSE_S)
        time.sleep(PAUSE_S)


def _wait_for_event(bus: Bus) -> None:
    if link := links.online(bus.pk):
        query = f"project={link.server_project}&since_seq={bus.last_seq}&limit=1&wait={POLL_S}"
        try:
            transport.call(link.login(), "GET", f"events?{query}", None, POLL_S + TIMEOUT_S)
        except AisquareError:
            time.sleep(QUICK_RETRY_S)


def _retry_after(mirror: Mirror) -> float:
    """Return the pause before the next try. A refused connection fails fast, so gets less."""
    if mirror.away_code == transport.AWAY and not mirror.hangs:
        return QUICK_RETRY_S
    away_s = (timezone.now() - (mirror.away_since or timezone.now())).total_seconds()
    return min(max(away_s / 4, SLOW_RETRY_S[0]), SLOW_RETRY_S[1])


def _keep_running(name: str, work: Callable[..., object], *args: object) -> None:
    if name not in _threads or not _threads[name].is_alive():
        _threads[name] = _in_thread(lambda: work(*args))


def _in_thread(work: Callable[[], object]) -> threading.Thread:
    """Run `work` on a thread. It may outlive the command, so it never hands a call back."""
    who = replace(caller.current(), in_resident=False, on_trial=False, state=caller.CallState())

    def run() -> None:
        try:
            with caller.serving(who), suppress(AisquareError, *failures.STORE_ERRORS):
                work()
        finally:
            connection.close()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread
