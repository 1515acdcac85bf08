"""Answers `/health` for a load balancer or a monitor. It needs no key, and so tells little."""

import asyncio
import logging
import time

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from memory.core.errors import AisquareError
from memory.store import failures, schema

PATH = "/health"
# However many ask, the store is asked once in this time.
FRESH_FOR_S = 1

logger = logging.getLogger(__name__)


class Health:
    """ASGI middleware for `/health`.

    It comes before the gate, since a balancer calls by IP address.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._check: asyncio.Future[str] | None = None
        self._stale_at = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") not in ("GET", "HEAD") or scope["path"].rstrip("/") != PATH:
            return await self.app(scope, receive, send)
        if self._check is None or (self._check.done() and time.monotonic() > self._stale_at):
            self._check = asyncio.ensure_future(asyncio.to_thread(_fault))
            self._stale_at = time.monotonic() + FRESH_FOR_S
        fault = await asyncio.shield(self._check)
        data = {"status": "unavailable", "error": fault} if fault else {"status": "ok"}
        response = JSONResponse(data, 503 if fault else 200, {"Cache-Control": "no-store"})
        return await response(scope, receive, send)


def _fault() -> str:
    try:
        return "" if schema.is_current() else "store_unavailable"
    except (AisquareError, *failures.STORE_ERRORS) as problem:
        error = failures.explain(problem)
        logger.warning("%s", error.message)
        return error.code
