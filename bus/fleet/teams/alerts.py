"""Tells the board what the supervisor does, and what only a person can put right.

An agent that is stuck before its first hook has no session. A stand-in session shows NEEDS YOU for
it, so every board shows that as it shows any other call.
"""

from contextlib import suppress
from dataclasses import replace

from django.utils import timezone

from bus import backends, context
from bus.fleet.models import Fleet
from bus.models import Session, State
from bus.presence import liveness, sessions
from memory.access.actors import Actor, ActorKind
from memory.core import intake, limits
from memory.core.errors import AisquareError
from memory.store.transactions import writing

SUPERVISOR = Actor(ActorKind.SYSTEM, "job")


def show(fleet: Fleet, calls: dict[str, str]) -> None:
    """Make NEEDS YOU show for exactly these names, each with its reason."""
    suffix = f"@{fleet.short_id}"
    shown = {one.pk: one for one in fleet.bus.sessions.filter(pk__endswith=suffix, ended_at=None)}
    for name, said in calls.items():
        reason = intake.excerpt(" ".join(said.split()), limits.TITLE_CHARS - 1)
        session = shown.pop(name + suffix, None)
        if session is None or session.focus != reason:
            _call(fleet, name + suffix, name, reason)
        elif session.last_seen_at < timezone.now() - liveness.SEEN_EVERY:
            with writing():
                context.touch(session)
    for session in shown.values():
        _withdraw(session)


def _call(fleet: Fleet, session_id: str, name: str, reason: str) -> None:
    ctx = context.at_bus(
        Actor(ActorKind.AGENT, "job", "supervisor", session_id, label=name), fleet.bus
    )
    with writing():
        context.join(ctx, state=State.WAITING, focus=reason, folder="", branch="", end_reason="")
        backends.of(ctx.bus).session_started(ctx, None, resumes=False)
        sessions.set_state(ctx, State.ATTENTION, reason, idle=True)


def _withdraw(session: Session) -> None:
    with writing():
        backends.of(session.bus).session_ended(session, "other")
        context.update_session(session, ended_at=timezone.now(), state=State.WAITING)


def tell(fleet: Fleet, said: str) -> None:
    """Put a note in the bus's log, if that can be written."""
    with suppress(AisquareError):
        backends.of(fleet.bus).send_note(context.at_bus(SUPERVISOR, fleet.bus), said)


def end_session(session: Session, reason: str) -> None:
    """End a session whose client is gone. Its claims wait only if its agent will start again."""
    with writing():
        if current := context.known_session(session.pk):
            sessions.end(replace(context.of_session(current, "job"), actor=SUPERVISOR), reason)
