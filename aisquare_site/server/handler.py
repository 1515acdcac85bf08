"""Django's ASGI handler for what is asked most often: the API, and the boards' streams.

The usual one starts a thread for each request, and crosses between it and the event loop for
every middleware and signal. This crosses once.
"""

import asyncio
import contextvars
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import IO, Any

from django.core import signals
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler, get_script_prefix
from django.http import HttpResponseBase
from django.urls import set_script_prefix

# So many that reads are still answered while a team's writes all wait for a long import.
THREADS = 256
# A crowd gets more, each for one request, so that it leaves none behind.
THREADS_KEPT = 4


class QuickHandler(ASGIHandler):
    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        self._kept = ThreadPoolExecutor(THREADS_KEPT, "request")
        self._any_thread, self._kept_thread = map(asyncio.Semaphore, (THREADS, THREADS_KEPT))

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        async with self._any_thread, self._thread() as thread:
            answering = thread.submit(contextvars.copy_context().run, self._answer, scope, body)
            response = await asyncio.wrap_future(answering)
        if response.streaming:
            await self._stream(response, receive, send)
        else:
            await self.send_response(response, send)

    @asynccontextmanager
    async def _thread(self) -> AsyncIterator[ThreadPoolExecutor]:
        if self._kept_thread.locked():
            passing = ThreadPoolExecutor(1, "request")
            try:
                yield passing
            finally:
                passing.shutdown(wait=False)
        else:
            async with self._kept_thread:
                yield self._kept

    async def _stream(self, response: HttpResponseBase, receive: Any, send: Any) -> None:
        with suppress(RequestAborted):
            sending = asyncio.create_task(self.send_response(response, send))
            listening = asyncio.create_task(self.listen_for_disconnect(receive))
            try:
                await next(asyncio.as_completed([sending, listening]))
            finally:
                sending.cancel()
                listening.cancel()
                await asyncio.gather(sending, listening, return_exceptions=True)

    def _answer(self, scope: Any, body: IO[bytes]) -> HttpResponseBase:
        with body:
            set_script_prefix(get_script_prefix(scope))
            signals.request_started.send(sender=type(self), scope=scope)
            request, refusal = self.create_request(scope, body)
            response = self.get_response(request) if request else refusal
            assert response is not None
            # This gives the thread's connection back.
            response.close()
        return response
