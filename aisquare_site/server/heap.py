"""Keeps the server from holding on to the memory of requests that it has answered."""

import ctypes
import gc
import sys

# From glibc's malloc.h.
M_ARENA_MAX = -8

_libc = ctypes.CDLL(None) if sys.platform == "linux" else None


def prepare() -> None:
    """Set up the allocator and the collector. Call it once loaded, before threads start."""
    # Each request has a new thread. glibc would spread them over eight heaps for each core, and
    # keep in every heap the most that was ever used in it.
    _call("mallopt", M_ARENA_MAX, 1)
    # A sync batch makes thousands of objects that are no garbage, so collect less often.
    gc.set_threshold(20_000)
    keep_loaded()


def keep_loaded() -> None:
    """Spare `release` from looking through what has been loaded so far, since that stays."""
    gc.freeze()


def release() -> None:
    """Free what answered requests left, and give it back to the system.

    Django leaves each request in a reference cycle, with its body and its answer. The collector
    counts objects and not bytes, so by itself it may not come for thousands of requests.
    """
    gc.collect()
    _call("malloc_trim", 0)


def _call(name: str, *args: int) -> None:
    """Call a function of glibc. Other C libraries lack it."""
    if function := getattr(_libc, name, None):
        function(*args)
