"""Ends a stream once its viewer has lost the right to it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from django.db import DatabaseError, connection

CHECKED_EVERY_S = 2


async def while_allowed(
    chunks: AsyncIterator[bytes], is_allowed: Callable[[], bool]
) -> AsyncIterator[bytes]:
    """Pass chunks on while `is_allowed()`. It is asked before each chunk, and in a silence.

    The first passes unasked, since the request has just been let in.
    """
    yield await anext(chunks)
    coming = asyncio.ensure_future(anext(chunks, None))
    try:
        while True:
            made, _ = await asyncio.wait([coming], timeout=CHECKED_EVERY_S)
            if not await asyncio.to_thread(_ask, is_allowed):
                return
            if made:
                if (chunk := coming.result()) is None:
                    return
                yield chunk
                coming = asyncio.ensure_future(anext(chunks, None))
    finally:
        coming.cancel()


def _ask(is_allowed: Callable[[], bool]) -> bool:
    try:
        with suppress(DatabaseError):
            return is_allowed()
        return False
    finally:
        connection.close()
