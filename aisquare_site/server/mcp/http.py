"""Serves MCP at /mcp, for callers with a bearer key."""

import asyncio
from dataclasses import replace

import anyio
from anyio import to_thread
from anyio.abc import TaskStatus
from django.db import OperationalError, close_old_connections
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from aisquare_site.server import heap
from aisquare_site.server.gate import HttpRefusal, replaying
from aisquare_site.server.site import Site
from memory.accounts import keys, members, throttle
from memory.core import caller
from memory.mcp import calls

# What a client may choose in its URL, and the variable that each stands for.
CHOICES = {
    "client": "AISQUARE_SERVE_CLIENT",
    "role": "AISQUARE_SERVE_ROLE",
    "project": "AISQUARE_PROJECT",
}


class Endpoint:
    """The ASGI app for /mcp. Use it only behind the gate, which checks Host and Origin for the SDK.

    Loading the SDK is half of a server's start, so it waits for the first caller with a key.
    """

    def __init__(self, site: Site) -> None:
        self.site = site
        self._sdk: asyncio.Task[ASGIApp] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
            return
        request = Request(scope)
        authorization = request.headers.get("authorization", "")
        address = request.client.host if request.client else ""
        client = await to_thread.run_sync(_client, authorization, address)
        if client is None:
            message = (
                "Send the header `Authorization: Bearer TOKEN`. "
                "`aisquare serve --show-token` prints the token."
            )
            raise HttpRefusal(401, "unauthorized", message, **{"WWW-Authenticate": "Bearer"})
        sdk = self._sdk = self._sdk or asyncio.create_task(self._tasks.start(_run_sdk))
        body = await Request(scope, receive).body()
        if not sdk.done():
            # A server that is told to stop hangs up, and should not have to wait for us.
            hung_up = asyncio.ensure_future(receive())
            await asyncio.wait([sdk, hung_up], return_when=asyncio.FIRST_COMPLETED)
            if not hung_up.cancel():
                return
        query = request.query_params
        chosen = {variable: query[name] for name, variable in CHOICES.items() if query.get(name)}
        client = replace(client, project=query.get("project", ""))
        with caller.serving(self.site.request_caller(**chosen)), calls.serving(client):
            await sdk.result()({**scope, "path": "/mcp"}, replaying(body, receive), send)

    async def _live(self, receive: Receive, send: Send) -> None:
        async with anyio.create_task_group() as self._tasks:
            await receive()
            await send({"type": "lifespan.startup.complete"})
            await receive()
            if self._sdk:
                self._sdk.cancel()
            self._tasks.cancel_scope.cancel()
        await send({"type": "lifespan.shutdown.complete"})


async def _run_sdk(*, task_status: TaskStatus[ASGIApp]) -> None:
    app = await to_thread.run_sync(_build_sdk)
    heap.keep_loaded()
    async with app.router.lifespan_context(app):
        task_status.started(app)
        await anyio.sleep_forever()


def _build_sdk() -> Starlette:
    """Build the SDK's ASGI app. The imports are here because the SDK is slow to load."""
    from mcp.server.transport_security import TransportSecuritySettings

    from aisquare_site.server.mcp import server

    return server.build().streamable_http_app(
        # Nothing is kept between requests, so clients outlive a restart of the server.
        stateless_http=True,
        json_response=True,
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )


def _client(authorization: str, address: str) -> calls.McpClient | None:
    scheme, _, token = authorization.partition(" ")
    try:
        if scheme.lower() != "bearer":
            return None
        if key := keys.authenticate(token.strip()):
            return calls.McpClient(key.user_id, members.viewer_of(key.user, key), address)
        throttle.failed_key(token.strip(), "mcp", address)
        return None
    except throttle.TooManyFailures as problem:
        raise HttpRefusal(429, problem.code, problem.message, **problem.headers) from None
    except OperationalError:
        message = "The server cannot reach its database. Try again soon."
        raise HttpRefusal(503, "store_unavailable", message, **{"Retry-After": "1"}) from None
    finally:
        close_old_connections()
