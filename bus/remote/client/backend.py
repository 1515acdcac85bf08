"""Decorators that send a service of the bus to the server, when that is where its bus is."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from bus import context
from bus.context import BusContext
from bus.models import Event, Task
from memory.core.errors import AisquareError
from memory.store.transactions import committing_at_once

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Service = Callable[Concatenate[BusContext, Arguments], Result]


@dataclass(frozen=True)
class CallResult:
    """What the server answered, in rows of this store."""

    ctx: BusContext
    task: Any = None
    event: Any = None
    created: bool = False
    warning: str = ""

    @classmethod
    def of(cls, ctx: BusContext, task: str = "", event: str = "", **rest: Any) -> "CallResult":
        return cls(
            ctx,
            Task.objects.get(uid=task) if task else None,
            Event.objects.get(uid=event) if event else None,
            **rest,
        )


def relayed(
    result: Callable[[CallResult], Any] = lambda outcome: outcome.task,
) -> Callable[[Service[Arguments, Result]], Service[Arguments, Result]]:
    """The server runs the same service; `hosting.deeds` lists those that it allows."""

    def decorate(service: Service[Arguments, Result]) -> Service[Arguments, Result]:
        @wraps(service)
        def run(ctx: BusContext, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
            if not ctx.bus.is_mirror:
                return service(ctx, *args, **kwargs)
            from bus.remote.client import rpc

            context.require_team()
            _, *given = inspect.signature(service).bind(ctx, *args, **kwargs).arguments.items()
            return result(rpc.ask(ctx, service.__name__, dict(given)))

        return run

    return decorate


def reported(service: Service[Arguments, Result]) -> Service[Arguments, Result]:
    """For a change to one's own session: it is made here, and the server hears when it can."""

    @wraps(service)
    def run(ctx: BusContext, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if not ctx.bus.is_mirror:
            return service(ctx, *args, **kwargs)
        from bus.remote.client import exchange

        if ctx.session and ctx.session.is_elsewhere:
            message = f"Session {ctx.session.short_id} is on another machine. Change it there."
            raise AisquareError("not_allowed", message, ctx.session.pk)
        with committing_at_once():
            result = service(ctx, *args, **kwargs)
            exchange.refresh(ctx.bus)
        return result

    return run
