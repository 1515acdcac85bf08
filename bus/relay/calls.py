"""Decorators that send a service of the bus to the server, when that is where its bus is."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from bus import seats
from bus.models import Event, Task
from bus.seats import Seat
from memory.core.errors import AisquareError
from memory.store.transactions import committing_at_once

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Service = Callable[Concatenate[Seat, Arguments], Result]


@dataclass(frozen=True)
class Outcome:
    """What the server answered, in rows of this store."""

    seat: Seat
    task: Any = None
    event: Any = None
    created: bool = False
    warning: str = ""

    @classmethod
    def of(cls, seat: Seat, task: str = "", event: str = "", **rest: Any) -> "Outcome":
        return cls(
            seat,
            Task.objects.get(uid=task) if task else None,
            Event.objects.get(uid=event) if event else None,
            **rest,
        )


def relayed(
    result: Callable[[Outcome], Any] = lambda outcome: outcome.task,
) -> Callable[[Service[Arguments, Result]], Service[Arguments, Result]]:
    """The server runs the same service; `hosting.deeds` lists those that it allows."""

    def decorate(service: Service[Arguments, Result]) -> Service[Arguments, Result]:
        @wraps(service)
        def run(seat: Seat, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
            if not seat.bus.is_mirror:
                return service(seat, *args, **kwargs)
            from bus.relay import asking

            seats.require_team()
            _, *given = inspect.signature(service).bind(seat, *args, **kwargs).arguments.items()
            return result(asking.ask(seat, service.__name__, dict(given)))

        return run

    return decorate


def reported(service: Service[Arguments, Result]) -> Service[Arguments, Result]:
    """For a change to one's own session: it is made here, and the server hears when it can."""

    @wraps(service)
    def run(seat: Seat, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if not seat.bus.is_mirror:
            return service(seat, *args, **kwargs)
        from bus.relay import exchange

        if seat.session and seat.session.is_elsewhere:
            message = f"Session {seat.session.short_id} is on another machine. Change it there."
            raise AisquareError("not_allowed", message, seat.session.pk)
        with committing_at_once():
            result = service(seat, *args, **kwargs)
            exchange.refresh(seat.bus)
        return result

    return run
