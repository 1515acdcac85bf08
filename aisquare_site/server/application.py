"""Builds the ASGI application: the gate, and behind it MCP or Django."""

import warnings

from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from aisquare_site.server import api, proof
from aisquare_site.server.gate import Gate
from aisquare_site.server.health import Health
from aisquare_site.server.mcp.http import Endpoint
from aisquare_site.server.site import Site
from bus.api.longpoll import LongPolling
from memory.core import caller
from memory.store import pooling


def application(site: Site) -> ASGIApp:
    pooling.start()
    # WhiteNoise reads files synchronously, and ours are small.
    warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")
    django = LongPolling(ASGIHandler(), f"/{api.ROOT}events")
    mcp = Endpoint(site)

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] in ("/mcp", "/mcp/"):
            await mcp(scope, receive, send)
        elif scope["path"] == proof.PATH:
            signed = proof.answer(site.proof_key, scope["query_string"], *scope["server"])
            await PlainTextResponse(signed)(scope, receive, send)
        else:
            with caller.serving(site.request_caller()):
                await django(scope, receive, send)

    hosts = [*settings.ALLOWED_HOSTS, *site.hosts]
    if site.hosts or site.is_exposed:
        # The gate has judged the host by then, by a rule that this list cannot express.
        settings.ALLOWED_HOSTS = ["*"]
    body_bytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    return Health(Gate(route, hosts=hosts, any_address=site.is_exposed, body_bytes=body_bytes))
