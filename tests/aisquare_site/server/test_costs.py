"""What a request costs the server, and what it leaves behind."""

import asyncio
import gc
import platform
import re
import threading
import weakref
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import pytest
from asgiref.local import Local
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.db import connections
from django.db.backends.signals import connection_created
from django.http import HttpRequest
from django.test import Client

from aisquare_site.server import application, runner
from aisquare_site.server.site import Site
from bus import context, team
from bus.web import expiry
from memory.models import OWNER_ID, User
from memory.store import pooling
from tests.bus.web.boards import log_in, streaming

pytestmark = pytest.mark.sqlite


@pytest.fixture
def reconnect(store, monkeypatch):
    """Give a coroutine function that catches up with the board, through the whole application."""
    # The board's threads outlive a test, and must not carry a connection from one to the next.
    monkeypatch.setattr(connections, "_connections", Local(thread_critical=True))
    monkeypatch.setattr(pooling, "give_back", connections.close_all)
    team.turn(context.for_command(), on=True)
    client = Client()
    client.force_login(User.objects.get(pk=OWNER_ID))
    cookie = f"{settings.SESSION_COOKIE_NAME}={client.session.session_key}"
    headers = [(b"host", b"127.0.0.1"), (b"cookie", cookie.encode()), (b"last-event-id", b"1")]
    scope = {"type": "http", "method": "GET", "path": "/board/stream", "query_string": b"once"}
    app = application.application(Site.here())

    async def run():
        incoming, sent = asyncio.Queue(), asyncio.Queue()
        incoming.put_nowait({"type": "http.request"})
        await asyncio.wait_for(app(scope | {"headers": headers}, incoming.get, sent.put), 30)
        assert sent.get_nowait()["status"] == 200

    yield run
    connections.close_all()


def test_a_reconnect_takes_one_connection_and_four_queries(reconnect):
    opened, queries = [], []

    def note(execute, sql, *rest):
        queries.append(sql)
        return execute(sql, *rest)

    def watch(connection, **_):
        if not threading.current_thread().name.startswith("board"):
            opened.append(connection)
            connection.execute_wrappers.append(note)

    async def twice():
        await reconnect()
        connection_created.connect(watch)
        await reconnect()

    asyncio.run(twice())
    connection_created.disconnect(watch)
    assert len(opened) == 1
    assert 0 < len(queries) <= 4, queries


def test_a_members_reconnect_is_checked_again_only_once_there_is_something_to_send():
    is_allowed = mock.Mock(return_value=False)

    async def chunks():
        yield b"retry"
        yield b"state"

    async def read():
        return [chunk async for chunk in expiry.while_allowed(chunks(), is_allowed)]

    assert asyncio.run(read()) == [b"retry"]
    assert is_allowed.call_count == 1


def test_answered_requests_are_freed_without_waiting_for_more(reconnect, monkeypatch):
    alive: weakref.WeakSet[HttpRequest] = weakref.WeakSet()
    answer = ASGIHandler.get_response_async
    monkeypatch.setattr(
        ASGIHandler, "get_response_async", lambda h, r: alive.add(r) or answer(h, r)
    )
    config = mock.Mock(encoded_headers=[], callback_notify=None, limit_max_requests=None)
    server = runner._Server(config, mock.Mock(), mock.Mock(), None)

    async def serve():
        for _ in range(5):
            await reconnect()
        assert alive
        await server.on_tick(runner.RELEASE_EVERY_S * runner.TICKS_PER_SECOND)
        assert len(alive) == 0

    gc.disable()
    try:
        asyncio.run(serve())
    finally:
        gc.enable()


@pytest.mark.unforked
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="It counts glibc's heaps.")
def test_the_threads_of_a_crowd_share_one_heap(server):
    headers = {"Cookie": log_in(server)}
    with ExitStack() as stack:
        for _ in range(8):
            next(stack.enter_context(streaming(server, "", headers)))
        maps = Path(f"/proc/{server.process.pid}/maps").read_text()
    # A further heap reserves 64 MB at a multiple of that, and what it has not used is inaccessible.
    spare = re.findall(r"^(\w+)-(\w+) ---p 0+ 00:00 0", maps, re.MULTILINE)
    ranges = [(int(start, 16), int(end, 16)) for start, end in spare]
    assert [end for start, end in ranges if end % 2**26 == 0 and end - start > 2**20] == []
