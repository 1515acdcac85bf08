"""Checks the host, origin and size of every request.

This is ASGI middleware, because Django's middleware never sees /mcp.
"""

import ipaddress
from collections.abc import Sequence

from django.http.request import split_domain_port, validate_host
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class HttpRefusal(Exception):
    """Raised behind the gate to answer with a JSON error."""

    def __init__(self, status: int, code: str, message: str, **headers: str) -> None:
        super().__init__(message)
        self.response = JSONResponse({"error": code, "message": message}, status, headers)


class Gate:
    def __init__(
        self, app: ASGIApp, *, hosts: Sequence[str], any_address: bool, body_bytes: int
    ) -> None:
        self.app = app
        self.hosts, self.any_address, self.body_bytes = list(hosts), any_address, body_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close"})
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        try:
            self._check_host(request.headers)
            self._check_origin(request.headers)
            body = await self._read_body(request)
            return await self.app(scope, replaying(body, receive), send)
        except HttpRefusal as refusal:
            return await refusal.response(scope, receive, send)
        except ClientDisconnect:
            return None

    def _check_host(self, headers: Headers) -> None:
        """Refuse unknown host names.

        A hostile page can point its own name at this port (DNS rebinding), but cannot do that with
        a bare IP address.
        """
        name, _ = split_domain_port(",".join(headers.getlist("host")))
        if not (validate_host(name, self.hosts) or (self.any_address and _is_address(name))):
            message = (
                "This server does not answer to that host name. Use the address that it printed, "
                "or start it with --allow-host NAME."
            )
            raise HttpRefusal(421, "foreign_host", message)

    def _check_origin(self, headers: Headers) -> None:
        """Refuse requests from other sites' pages. Another port on this machine is another site."""
        own = [f"{scheme}://{headers['host'].lower()}" for scheme in ("http", "https")]
        if any(origin.lower() not in own for origin in headers.getlist("origin")):
            message = "Pages of other sites may not call this server. Send no Origin, or its own."
            raise HttpRefusal(403, "foreign_origin", message)

    async def _read_body(self, request: Request) -> bytes:
        """Read the body, counting as it comes, since a chunked request declares no length."""
        message = f"A request may hold {self.body_bytes >> 20} MB at most. Send less."
        declared = request.headers.get("content-length", "")
        if declared.isdecimal() and int(declared[:20]) > self.body_bytes:
            raise HttpRefusal(413, "too_large", message)
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > self.body_bytes:
                raise HttpRefusal(413, "too_large", message)
        return bytes(body)


def replaying(body: bytes, receive: Receive) -> Receive:
    """Return an ASGI `receive` that first gives a body that was already read."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True
