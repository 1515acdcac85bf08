"""Streams the board as server-sent events. One channel per bus reads the store for all browsers."""

import asyncio
import contextvars
import logging
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from django.db import connection
from django.utils import timezone

from bus import watcher
from bus.models import Bus
from bus.web import frames
from bus.web.frames import Position
from memory.access import viewers
from memory.access.viewers import Viewer
from memory.store import pooling

RETRY_MS = 400
HEARTBEAT_S = 15
# A stream then ends and the browser opens another, which checks the login again.
LIFETIME_S = 300
# A session that fell silent leaves the board without any write.
REREAD_S = 10
# Under a flood of writes, rendering must leave time for answering requests.
REST_S = 0.05
# The state costs far more to render and send than the feed. After each, the feed alone goes on for
# as long as that took, within these bounds.
STATE_REST_S = (0.15, 1.0)
LINGER_S = 5
FRAMES_KEPT = 500

Result = TypeVar("Result")
logger = logging.getLogger(__name__)
_feed_thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="board-feed")
_state_thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="board-state")
_channels: dict[tuple[str, Viewer | None], "BoardChannel"] = {}


class BoardChannel:
    def __init__(self, bus_id: str, viewer: Viewer | None = None) -> None:
        self.bus_id, self.viewer = bus_id, viewer
        self.state: frames.RenderedState | None = None
        self.published = asyncio.Event()
        self._recent: list[tuple[int, bytes]] = []
        self._wanted_until = time.monotonic() + LINGER_S
        self.task = asyncio.create_task(self._run(), context=contextvars.Context())

    @classmethod
    def of(cls, bus_id: str, viewer: Viewer | None = None) -> "BoardChannel":
        """Return the bus's channel.

        The state lists projects, so only viewers of the same ones share it.
        """
        alike = viewer and replace(viewer, user_id=0, name="", sees_private=False)
        channel = _channels.get((bus_id, alike))
        if channel is None or channel.task.done():
            channel = _channels[bus_id, alike] = cls(bus_id, alike)
        channel.keep_for(0)
        return channel

    def keep_for(self, seconds: float) -> None:
        self._wanted_until = max(self._wanted_until, time.monotonic() + seconds + LINGER_S)

    async def wait(self, published: asyncio.Event) -> None:
        self.keep_for(HEARTBEAT_S)
        with suppress(TimeoutError):
            await asyncio.wait_for(published.wait(), HEARTBEAT_S)

    async def missed(self, after: int, up_to: int) -> bytes:
        """Return the feed's messages after one event and up to another."""
        kept = self._recent
        if after == up_to:
            return b""
        if kept and kept[0][0] - 1 <= after < up_to:
            return b"".join(message for seq, message in kept if seq > after)
        return await _read(self.viewer, frames.catch_up, self.bus_id, after, up_to)

    async def _run(self) -> None:
        state_due = 0.0
        try:
            while time.monotonic() < self._wanted_until:
                version = watcher.store.version
                await self._extend_feed()
                if (began := time.monotonic()) < state_due:
                    patience = state_due - began - REST_S
                else:
                    patience = _valid_for(await self._refresh())
                    least, most = STATE_REST_S
                    state_due = time.monotonic() + min(max(time.monotonic() - began, least), most)
                await asyncio.sleep(REST_S)
                await watcher.store.wait_past(version, patience)
        except Exception:
            logger.exception("The board could not read the store.")
        finally:
            # Its streams end, so that boards say that they are offline, and try again.
            self.published.set()

    async def _extend_feed(self) -> None:
        state = self.state
        if state and (
            added := await _read(self.viewer, frames.feed_after, self.bus_id, state.position.seq)
        ):
            self._recent = self._recent[-FRAMES_KEPT:] + added
            self.state = state.with_feed_to(added[-1][0])
            self._publish()

    def _publish(self) -> None:
        self.published.set()
        self.published = asyncio.Event()

    async def _draw(self) -> frames.RenderedState:
        """Render the state.

        That can be slow, so the feed goes on meanwhile, and may get ahead of it.
        """
        before, version = self.state, watcher.store.version
        drawing = _read(self.viewer, frames.state, self.bus_id, on=_state_thread)
        while not drawing.done():
            if version != (version := watcher.store.version):
                await self._extend_feed()
            await asyncio.wait([drawing], timeout=REST_S)
        new = drawing.result()
        if before and self.state and before.position.seq <= new.drawn_at < self.state.position.seq:
            return new.with_feed_to(self.state.position.seq)
        return new

    async def _refresh(self) -> frames.RenderedState:
        new, old = await self._draw(), self.state
        seq = new.position.seq
        gain = seq - old.position.seq if old else 0
        if not 0 <= gain <= frames.CATCH_UP:
            self._recent = []
        elif gain:
            added = await _read(self.viewer, frames.feed, self.bus_id, seq - gain, seq)
            self._recent = self._recent[-FRAMES_KEPT:] + added
        self.state = new
        if old is None or (old.position, old.drawn_at) != (new.position, new.drawn_at):
            self._publish()
        return new


async def stream(
    bus: Bus, had: Position | None, *, hold: bool, viewer: Viewer | None = None
) -> AsyncIterator[bytes]:
    """Yield a browser's messages. Without `hold` it ends once caught up, to free the connection."""
    channel = BoardChannel.of(bus.pk, viewer)
    ends = time.monotonic() + (LIFETIME_S if hold else 0)
    yield f"retry: {RETRY_MS}\n\n".encode()
    # The channel can lag a moment behind a page that has just loaded, and behind the store.
    needed = min(had.seq, bus.last_seq) if had and hold else bus.last_seq
    while not channel.task.done():
        published, state = channel.published, channel.state
        if state and state.drawn_at >= needed:
            now, had = state.position, had or Position(state.position.seq)
            shown = frames.frame("alive", now) if had.digest == now.digest else state.message
            yield await channel.missed(had.seq, now.seq) + shown
            had, needed = now, 0
            if time.monotonic() >= ends:
                yield frames.frame("pause", had)
                return
        elif state and had and hold and state.position.seq > had.seq:
            # The channel's state is older than the page's, so send only the feed for now.
            yield await channel.missed(had.seq, state.position.seq)
            had = replace(had, seq=state.position.seq)
        await channel.wait(published)


def _valid_for(state: frames.RenderedState) -> float:
    lapse = state.next_lapse
    return min(REREAD_S, (lapse - timezone.now()).total_seconds()) if lapse else REREAD_S


def _read(
    viewer: Viewer | None,
    reading: Callable[..., Result],
    *args: object,
    on: Executor = _feed_thread,
) -> asyncio.Future[Result]:
    def on_own_thread() -> Result:
        try:
            with viewers.viewing(viewer):
                return reading(*args)
        except Exception:
            connection.close()
            raise
        finally:
            pooling.give_back()

    return asyncio.get_running_loop().run_in_executor(on, on_own_thread)
