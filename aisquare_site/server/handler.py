"""Django's ASGI handler, with the middleware and the view run in one go."""

from typing import Any

from django.core.handlers.asgi import ASGIHandler
from django.http import HttpRequest, HttpResponseBase


class Handler(ASGIHandler):
    """Answers a request without leaving its thread.

    All our middleware and views are synchronous. By default Django goes back to the event loop
    between them, and on a busy server each crossing waits behind every open stream.
    """

    def load_middleware(self, is_async: bool = False) -> None:
        super().load_middleware(is_async=False)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        in_its_thread: Any = self.adapt_method_mode(is_async=True, method=self.get_response)
        response: HttpResponseBase = await in_its_thread(request)
        return response
