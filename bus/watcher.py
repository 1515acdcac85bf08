"""Tells async code when any process has written to the store, with one check for all waiters."""

import asyncio
import contextvars
from contextlib import aclosing, suppress

from memory.store import changes

CHECK_EVERY_S = 0.05
# Keep running this long after the last wait, since most callers soon wait again.
LINGER_S = 30


class Watcher:
    """Counts the changes of the store.

    Note `version`, read the store, then wait past that version. No write can be missed that way.
    """

    def __init__(self) -> None:
        self.version = 0
        self._changed = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._wanted_until = 0.0

    async def wait_past(self, version: int, seconds: float) -> bool:
        """Wait up to `seconds` for a change after `version`, and say whether there was one."""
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
        """Poll the store.

        The first look counts as a change, since nobody was watching before it.
        """
        async with aclosing(changes.news()) as answers:
            async for has_changed in answers:
                if has_changed:
                    self.version += 1
                    self._changed.set()
                    self._changed = asyncio.Event()
                await asyncio.sleep(CHECK_EVERY_S)
                if asyncio.get_running_loop().time() >= self._wanted_until:
                    # Closing takes a moment, so a waiter that arrives meanwhile must start a new
                    # task.
                    self._task = None
                    return


store = Watcher()
