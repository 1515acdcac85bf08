"""Long polling, done outside Django, which would hold a thread for the whole wait.

The view answers at once. If it found nothing, `LongPolling` holds that answer back, and sends the
same request to Django again when the bus has a new event.
"""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Hashable, MutableMapping
from dataclasses import dataclass, field
from typing import Any

from django.db import DatabaseError, connection
from django.http import HttpRequest

from bus import watcher
from bus.models import Bus
from memory.access import viewers
from memory.accounts import members

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Any, Any, Any], Awaitable[None]]

SCOPE_KEY = "aisquare.wait"
TIMES_CUT = "times cut"


@dataclass
class HeldResponse:
    messages: list[Message] = field(default_factory=list)
    # Set by a view that would rather wait.
    bus_id: str = ""
    past_seq: int = 0
    seconds: float = 0
    # On a team server. When it has changed, the caller's key is checked again.
    times_cut: int | None = None

    def is_outdated(self, counters: dict[str, int]) -> bool:
        """Return whether the bus or the caller's rights changed.

        A restore can also lower the counter.
        """
        is_cut = self.times_cut not in (None, counters[TIMES_CUT])
        return is_cut or counters.get(self.bus_id, 0) != self.past_seq


def ask_again(request: HttpRequest, bus: Bus, seconds: float) -> None:
    """Have this request repeated if the bus gets a new event within `seconds` of its arrival."""
    if answer := getattr(request, "scope", {}).get(SCOPE_KEY):
        answer.bus_id, answer.past_seq, answer.seconds = bus.pk, bus.last_seq, seconds
        answer.times_cut = members.times_cut() if viewers.current() else None


class LongPolling:
    """ASGI middleware that wraps Django's application."""

    def __init__(self, application: Application, path: str) -> None:
        self.application, self.path = application, path
        self._counters: tuple[int, asyncio.Task[dict[str, int] | None]] | None = None
        self._repeats: dict[Hashable, asyncio.Task[HeldResponse]] = {}

    async def __call__(self, scope: Any, receive: Receive, send: Send) -> None:
        if (scope.get("method"), scope.get("path")) != ("GET", self.path):
            await self.application(scope, receive, send)
            return
        polling = asyncio.create_task(self._poll(scope))
        gone = asyncio.create_task(_disconnection(receive))
        try:
            await asyncio.wait([polling, gone], return_when=asyncio.FIRST_COMPLETED)
            for message in polling.result().messages if polling.done() else ():
                await send(dict(message))
        finally:
            polling.cancel()
            gone.cancel()

    async def _poll(self, scope: Any) -> HeldResponse:
        clock = asyncio.get_running_loop().time
        arrived, version = clock(), -1
        # Shielded, as Django closes a request's connection only if it is left to finish.
        answer = await asyncio.shield(self._ask(scope))
        while (left := arrived + answer.seconds - clock()) > 0:
            if await watcher.store.wait_past(version, left):
                version = watcher.store.version
                counters = await self._counters_at(version)
                if counters is None or answer.is_outdated(counters):
                    answer = await self._repeat(scope, version)
        return answer

    async def _repeat(self, scope: Any, version: int) -> HeldResponse:
        """Repeat the request.

        One event wakes every poller, so those with one key and query share a response.
        """
        # A session's name was checked at the first asking, and does not shape the answer.
        query = [part for part in scope["query_string"].split(b"&") if part[:8] != b"session="]
        key = version, dict(scope["headers"]).get(b"authorization"), *query
        if key not in self._repeats:
            self._repeats[key] = asyncio.create_task(self._ask(scope))
            self._repeats[key].add_done_callback(lambda _: self._repeats.pop(key))
        return await asyncio.shield(self._repeats[key])

    async def _ask(self, scope: Any) -> HeldResponse:
        answer, incoming = HeldResponse(), asyncio.Queue[Message]()
        incoming.put_nowait({"type": "http.request"})

        async def keep(message: Message) -> None:
            answer.messages.append(message)

        await self.application({**scope, SCOPE_KEY: answer}, incoming.get, keep)
        return answer

    async def _counters_at(self, version: int) -> dict[str, int] | None:
        """Return the counters, with one query for each change of the store however many poll."""
        if self._counters is None or self._counters[0] != version:
            reading = asyncio.to_thread(_read_counters)
            self._counters = version, asyncio.create_task(reading, context=contextvars.Context())
        return await asyncio.shield(self._counters[1])


def _read_counters() -> dict[str, int] | None:
    """Read the counters, or return None if the store fails. The repeated view then reports why."""
    try:
        return dict(Bus.objects.values_list("pk", "last_seq")) | {TIMES_CUT: members.times_cut()}
    except DatabaseError:
        return None
    finally:
        connection.close()


async def _disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
