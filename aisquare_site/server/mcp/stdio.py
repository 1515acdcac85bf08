"""Serves MCP on standard input and output, for as long as the client that started it lives."""

import os
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

from aisquare_site import launcher
from aisquare_site.server.mcp import server
from bus.presence import hookless
from memory.core import pidfiles
from memory.core.system import processes
from memory.mcp import calls
from memory.store import failures

PARENT_CHECK_S = 0.5


def run() -> None:
    parent = launcher.FIRST_PARENT or processes.parent_pid()
    if _is_foster_parent(parent):
        return
    # A bad AISQUARE_SERVE_CLIENT is refused now, and not at each call.
    calls.current_actor()
    # KeyboardInterrupt would wait for the thread that is blocked reading standard input.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    finished = threading.Event()
    with pidfiles.announced(pidfiles.MCP_SERVER) as pidfile:
        threading.Thread(target=_watch, args=[parent, pidfile, finished], daemon=True).start()
        server.build().run("stdio")
        finished.set()
    # Where this fails, or the process is killed first, the next use of the bus sees it gone.
    with suppress(*failures.STORE_ERRORS):
        hookless.leave(os.getpid())


def _watch(parent: int, pidfile: Path | None, finished: threading.Event) -> None:
    """Exit when the client is gone, or when we are dismissed while still serving.

    The input would never end while a killed client's other children hold the pipe.
    """
    while processes.parent_pid() == parent:
        if pidfiles.is_dismissed(pidfile) and not finished.is_set():
            break
        time.sleep(PARENT_CHECK_S)
    os._exit(0)


def _is_foster_parent(parent: int) -> bool:
    """Return whether another process adopted us, because the client died before Python started."""
    if not (parent and hasattr(os, "getsid")):
        return False
    try:
        if os.getsid(0) != os.getpid():
            # A process is born into its parent's session.
            return os.getsid(parent) != os.getsid(0)
    except OSError as problem:
        return isinstance(problem, ProcessLookupError)
    # In a container the client itself may be process 1. Then it holds the other end of the input.
    pipe = _target(Path("/proc/self/fd/0"))
    if parent != 1 or not pipe.startswith("pipe:"):
        return False
    return pipe not in map(_target, Path("/proc/1/fd").glob("*"))


def _target(descriptor: Path) -> str:
    with suppress(OSError):
        return os.readlink(descriptor)
    return ""
