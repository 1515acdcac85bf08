"""Sends notes to the server, and queues them while it is away.

Unlike claims, notes cannot conflict.
"""

from typing import Any

from bus import context, events, team
from bus.context import BusContext
from bus.models import Bus, Event, Outgoing, Task
from bus.remote.client import outbox, rpc
from bus.remote.wire import Json
from bus.values import NoteResult
from memory.access.actors import Actor
from memory.background import wake_worker
from memory.core import transport
from memory.core.errors import AisquareError
from memory.store.transactions import writing


def send(ctx: BusContext, **arguments: Any) -> NoteResult:
    """Send a note, or queue it.

    It keeps the id of its first try, so that the server saves it once.
    """
    call = rpc.prepared(ctx, outbox.NOTE, arguments)
    try:
        outcome = rpc.carry_out(ctx, call)
    except AisquareError as problem:
        if problem.code != transport.AWAY or ctx.bus.mode == Bus.Mode.OFF:
            raise
        return _keep(ctx, call)
    return NoteResult(outcome.event, outcome.warning)


def retry(bus_id: str) -> None:
    """Queue again the notes that the server refused."""
    for row in outbox.notes(bus_id):
        if row.call.pop(outbox.REFUSED, None):
            with writing():
                Outgoing.objects.filter(pk=row.pk).update(call=row.call)


def make_local(bus: Bus) -> None:
    """Turn the queued notes into local events. Call inside the write that takes the bus offline.

    They are uploaded with the rest of the log if the bus goes online again.
    """
    for row in outbox.notes(bus.pk):
        body, ctx = row.call["deed"], context.at_bus(Actor(**row.call["actor"]), bus)
        events.append(ctx, body["kind"], body["text"], **_addressed(bus, body))


def _keep(ctx: BusContext, call: Json) -> NoteResult:
    actor, body = ctx.actor, call["deed"]
    with writing():
        Outgoing.objects.create(bus_id=ctx.bus.pk, session_id=actor.session_id, call=call)
        wake_worker()
    unnumbered = Event(
        uid=call["id"],
        seq=0,
        bus=ctx.bus,
        kind=body["kind"],
        note=body["text"],
        actor_kind=actor.kind,
        surface=actor.surface,
        session_id=actor.session_id,
        **_addressed(ctx.bus, body),
    )
    warning = "The team server is away, so nobody hears the note until it is back."
    return NoteResult(unnumbered, warning, is_waiting=True)


def _addressed(bus: Bus, body: Json) -> Json:
    try:
        to_role, to_session = team.recipient(bus, body["to"])
    except AisquareError:
        to_role, to_session = body["to"], ""
    task = Task.objects.filter(bus=bus.pk, uid=body["task"] or "").first()
    return {"task": task, "to_role": to_role, "to_session": to_session}
