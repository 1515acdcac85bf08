"""Runs the site under uvicorn, until it is told to stop or has been idle for too long."""

import asyncio
import logging
import signal
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib import import_module

import uvicorn
from django.conf import settings

from aisquare_site.server import application, heap, registry, sockets
from aisquare_site.server.site import Site
from memory.core.errors import AisquareError
from memory.store import failures, pooling, schema

# How long requests in hand get to finish. An event stream never would.
GRACE_S = 0.5
LAST_RESORT_S = 2
STORE_CHECK_S = 2
RELEASE_EVERY_S = 5
TICKS_PER_SECOND = 10

Announce = Callable[[registry.RunningServer], None]


def run(
    site: Site, listener: socket.socket, announce: Announce, *, idle_s: int | None, verbose: bool
) -> None:
    verbose |= settings.AISQUARE_LOGS_JSON
    if verbose:
        logging.getLogger("uvicorn.access").setLevel(logging.INFO)
    # Otherwise the first visitor waits for the admin and the API to load.
    import_module(settings.ROOT_URLCONF)
    heap.prepare()
    address, port = listener.getsockname()[:2]
    public_url = settings.AISQUARE_PUBLIC_URL or sockets.public_url(address, port, site.hosts)
    host = sockets.reachable(address)
    record = registry.RunningServer(
        host, port, site.project.pk, site.proof_key, public_url=public_url
    )
    config = uvicorn.Config(
        application.application(site),
        log_config=None,
        access_log=verbose,
        server_header=False,
        lifespan="on",
        ws="none",
        timeout_graceful_shutdown=LAST_RESORT_S,
    )
    server = _Server(config, record, announce, idle_s)
    # uvicorn raises the signal again once it has stopped, which would skip our cleaning up.
    for signum in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signum, server.handle_exit)
    with server.cleanup:
        server.run([listener, *sockets.twins_of(listener)])
    if server.failure:
        raise server.failure


class _Server(uvicorn.Server):
    def __init__(
        self,
        config: uvicorn.Config,
        record: registry.RunningServer,
        announce: Announce,
        idle_s: int | None,
    ) -> None:
        super().__init__(config)
        self.record, self.announce, self.idle_s = record, announce, idle_s
        self.cleanup = ExitStack()
        self.failure: AisquareError | None = None
        self.last_used, self.requests_seen = time.monotonic(), 0

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self.cleanup.enter_context(registry.registered(self.record))
        # In a thread, as making a link uses the ORM.
        await asyncio.to_thread(self._announce)

    async def on_tick(self, counter: int) -> bool:
        if counter % TICKS_PER_SECOND == 0 and (self._is_idle() or not self.record.file.exists()):
            return True
        if counter % (STORE_CHECK_S * TICKS_PER_SECOND) == 0:
            await asyncio.to_thread(self._check_store)
        if counter % (RELEASE_EVERY_S * TICKS_PER_SECOND) == 0:
            heap.release()
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().call_later(GRACE_S, self._hang_up)
        await super().shutdown(sockets)

    def _announce(self) -> None:
        self.announce(self.record)
        pooling.give_back()

    def _check_store(self) -> None:
        """Stop if a newer version has migrated the store since this server started."""
        try:
            with suppress(*failures.STORE_ERRORS):
                schema.is_current()
        except AisquareError as problem:
            self.failure, self.should_exit = problem, True

    def _hang_up(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()

    def _is_idle(self) -> bool:
        state, now = self.server_state, time.monotonic()
        if state.connections or state.total_requests != self.requests_seen:
            self.last_used, self.requests_seen = now, state.total_requests
        return self.idle_s is not None and now - self.last_used > self.idle_s
