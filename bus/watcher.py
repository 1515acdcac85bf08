"""Noticing that any process has written to the store, with one cheap check for all who wait."""

import asyncio
import contextvars
from contextlib import aclosing, suppress

from memory.store import changes

CHECK_EVERY_S = 0.05
# Those who wait in a loop are away between two waits, and should find it still running.
LINGER_S = 30


class Watcher:
    """Note `version`, read the store, then wait past that version: no write falls in between."""

    def __init__(self) -> None:
        self.version = 0
        self._changed = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._wanted_until = 0.0

    async def wait_past(self, version: int, seconds: float) -> bool:
        """Whether the store may have changed since `version`, waiting that long for it to."""
        loop = asyncio.get_running_loop()
        self._wanted_until = max(self._wanted_until, loop.time() + seconds + LINGER_S)
        if self._task is None or self._task.done():
            self._changed = asyncio.Event()
            self._task = loop.create_task(self._watch(), context=contextvars.Context())
        if self.version == version:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), seconds)
        return self.version != version

    async def _watch(self) -> None:
        """The first look counts as a change, as nobody was watching before it."""
        async with aclosing(changes.news()) as answers:
            async for has_changed in answers:
                if has_changed:
                    self.version += 1
                    self._changed.set()
                    self._changed = asyncio.Event()
                await asyncio.sleep(CHECK_EVERY_S)
                if asyncio.get_running_loop().time() >= self._wanted_until:
                    # Closing takes a moment, and whoever comes meanwhile must start another.
                    self._task = None
                    return


store = Watcher()
