"""Runs members' calls and records their reports, each exactly once."""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from bus import envvars, locking
from bus.context import BusContext
from bus.members import CheckReport, RemoteMember
from bus.models import Bus, Performed
from bus.presence import liveness, sessions
from bus.remote.server import presence, rpc
from bus.remote.server.schemas import CallEnvelope, Envelope, ReportEnvelope
from bus.remote.wire import Json
from bus.tasks.transitions import CONCURRENT_VERBS
from memory.core import caller, text
from memory.core.errors import AisquareError
from memory.store.transactions import lock, writing

# A machine whose last answer was lost may be off for a holiday before it asks again.
REMEMBERED_FOR = timedelta(days=30)


def answer(member: RemoteMember, bus: Bus, call: CallEnvelope) -> Json:
    """Run a call, and return its outcome."""
    if call.check:
        member = replace(member, check=CheckReport(**call.check.model_dump()))
    return _once(member, bus, call, call.deed.run)


def record(member: RemoteMember, bus: Bus, call: ReportEnvelope) -> None:
    """Record a report.

    One that makes no sense is dropped, since nobody is waiting to hear of it.
    """
    body, at = call.deed, timezone.now() - timedelta(seconds=call.age_s)

    def run(ctx: BusContext) -> Json:
        locking.lock_bus(bus.pk)
        if isinstance(body, rpc.LeaveReport) and body.reason == sessions.DIED:
            ctx.actor = replace(liveness.SWEEPER, user_id=member.user_id)
        if ctx.session and (bus.is_on or isinstance(body, rpc.LeaveReport)):
            body.record(ctx, ctx.session, at)
        return {}

    with suppress(AisquareError):
        _once(member, bus, call, run)


def _write_for(member: RemoteMember, bus: Bus, call: Envelope) -> AbstractContextManager[None]:
    """Open the call's transaction.

    The services join it, so it shares the bus wherever they would.
    """
    body = call.deed if isinstance(call, CallEnvelope) else None
    action = body.action if isinstance(body, rpc.TransitionCall) and not body.force else ""
    is_step = action in CONCURRENT_VERBS or isinstance(
        body, rpc.AddCall | rpc.ClaimCall | rpc.ClaimChosenCall
    )
    session_id = member.inward(text.one_line(call.actor.session_id))
    if is_step and bus.is_on and session_id and bus.sessions.filter(pk=session_id).exists():
        return locking.sharing(bus.pk, saves_entry=action == "done")
    return writing()


def _once(
    member: RemoteMember, bus: Bus, call: Envelope, run: Callable[[BusContext], Json]
) -> Json:
    """Run the call and store its outcome, or return the stored outcome of an earlier try."""
    key = hashlib.sha256(
        f"{member.user_id} {bus.pk} {call.id}".encode(errors="replace")
    ).hexdigest()
    who = caller.current()
    env = {**who.env, envvars.LEASE: str(call.lease_s / 60)}
    with caller.serving(replace(who, env=env)), _write_for(member, bus, call):
        lock(key)
        if earlier := Performed.objects.filter(pk=key).first():
            return dict(earlier.outcome)
        outcome = run(presence.context_of(member, bus, call.actor))
        Performed.objects.create(pk=key, project_id=bus.pk, outcome=outcome)
    if key.startswith("00"):
        with writing():
            Performed.objects.filter(created_at__lt=timezone.now() - REMEMBERED_FOR).delete()
    return outcome
