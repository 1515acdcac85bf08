"""Has the server carry out a write, exactly once."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, is_dataclass
from typing import Any

from django.db import connection

from bus import context
from bus.context import BusContext
from bus.models import Bus, Event, Mirror, Task
from bus.remote.client import endpoint, exchange, outbox
from bus.remote.wire import Json
from memory.core import caller, intake, limits, transport
from memory.core.errors import AisquareError
from memory.store.transactions import committing_at_once, writing

TIMEOUT_S = 10.0
# A command that refreshed this recently need not refresh again before it writes.
FRESH_FOR_S = 1


@dataclass(frozen=True)
class CallResult:
    """The server's answer to a call. The rows that it names are in the mirror by now."""

    task_uid: str = ""
    event_uid: str = ""
    created: bool = False
    warning: str = ""

    @property
    def task(self) -> Task:
        return Task.objects.get(uid=self.task_uid)

    @property
    def event(self) -> Event:
        return Event.objects.get(uid=self.event_uid)


def call(ctx: BusContext, name: str, /, **arguments: Any) -> CallResult:
    """Have the server run the call of this name, which `server.rpc` defines."""
    return carry_out(ctx, prepared(ctx, name, arguments))


def require_server(bus: Bus) -> None:
    """Raise AisquareError if the last try to reach the server failed."""
    if problem := Mirror.objects.get(pk=bus.pk).trouble:
        message = f"Nothing was changed, as the bus is on the team server. {problem.message}"
        message += " To work on this machine's copy alone, run `aisquare project disconnect`."
        raise AisquareError(problem.code, message)


def prepared(ctx: BusContext, name: str, arguments: dict[str, Any]) -> Json:
    """Build a call with redacted arguments. Raise if it cannot be sent from here."""
    context.require_team()
    if ctx.teammate:
        message = "This bus is on another team server, where only this home's own user may act."
        raise AisquareError("not_allowed", message)
    if connection.in_atomic_block:
        caller.current().require_own_process()
        message = "This project's bus is on the team server. Use the board or a command for this."
        raise AisquareError("not_allowed", message)
    plain = {key: _as_redacted_json(value, key) for key, value in arguments.items()}
    return outbox.envelope(_call_id(name), ctx.actor, name, plain)


def carry_out(ctx: BusContext, call: Json) -> CallResult:
    """Send a prepared call, and return the server's answer."""
    with committing_at_once():
        # Check first: a server that hangs would carry out the write whenever it woke.
        exchange.refresh(ctx.bus, unless_within=FRESH_FOR_S)
        require_server(ctx.bus)
        _mark_seen(ctx)
        outcome = _send(ctx, call)
    return CallResult(outcome.pop("task", ""), outcome.pop("event", ""), **outcome)


def _send(ctx: BusContext, call: Json) -> Json:
    bus = ctx.bus
    for _ in range(2):
        mirror = endpoint.mirror_of(bus)
        body = {"cursor": endpoint.cursor(bus, mirror), "call": call}
        changes = _post(ctx, mirror, body)
        try:
            if not exchange.save_reply(bus, mirror, changes, []):
                caller.current().require_own_process()
                exchange.catch_up(bus, TIMEOUT_S)
        except AisquareError as trouble:
            raise _in_doubt(trouble) from None
        if not changes["diverged"]:
            return dict(changes["outcome"])
    raise endpoint.not_understood()


def _post(ctx: BusContext, mirror: Mirror, body: Json) -> Json:
    """Post a call, twice if its answer is lost. The server recognises the repeat by its id."""
    who = caller.current()
    timeout = exchange.RESIDENT_TIMEOUT_S if who.in_resident else TIMEOUT_S
    for _ in range(2):
        try:
            return dict(endpoint.post(ctx.bus, mirror, "call", body, timeout))
        except AisquareError as problem:
            if problem.code != transport.AWAY:
                raise
            who.require_own_process()
            trouble = problem
    endpoint.note_away(ctx.bus, trouble, hangs=True)
    raise _in_doubt(trouble)


def _in_doubt(trouble: AisquareError) -> AisquareError:
    """Return the error for a failure that came after the call was sent."""
    doubt = "It may have made the change even so: see `aisquare team log`."
    return AisquareError(trouble.code, f"{trouble.message} {doubt}")


def _mark_seen(ctx: BusContext) -> None:
    """Mark the session as seen in this store too. One that no hook has seen joins the bus."""
    if ctx.actor.session_id and not (ctx.session and ctx.session.is_elsewhere):
        with writing():
            context.show_up(ctx)


def _call_id(name: str) -> str:
    """Return a call's id, which stays the same if the resident hands the command back."""
    who = caller.current()
    who.state.remote_calls[who.on_trial] += 1
    number = who.state.remote_calls[who.on_trial]
    parts = [who.call_id or os.urandom(16).hex(), number, name]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _as_redacted_json(value: Any, what: str) -> Any:
    """Return a value as JSON, with secrets removed by this machine's setting."""
    if isinstance(value, Task):
        return value.uid
    if is_dataclass(value) and not isinstance(value, type):
        return {name: _as_redacted_json(part, name) for name, part in asdict(value).items()}
    if isinstance(value, list | tuple):
        return [_as_redacted_json(part, what) for part in value]
    return intake.prose(value, what, most=limits.TEXT_CHARS) if isinstance(value, str) else value
