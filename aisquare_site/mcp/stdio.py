"""MCP on standard input and output, for as long as the client that started it lives."""

import os
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

from aisquare_site.mcp import server, visits
from bus import remote
from memory.core import presence
from memory.store import failures

PARENT_CHECK_S = 0.5


def run() -> None:
    parent, over = os.getppid(), threading.Event()
    # A bad AISQUARE_SERVE_CLIENT is refused now, and not at each call.
    visits.identity()
    # KeyboardInterrupt would wait for the thread that is blocked reading standard input.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with presence.announced(presence.MCP_SERVER) as sign:
        threading.Thread(target=_exit_without, args=[parent, sign, over], daemon=True).start()
        server.build().run("stdio")
        over.set()
    # Where this fails, or the process is killed first, the next use of the bus sees it gone.
    with suppress(*failures.STORE_ERRORS):
        remote.leave(os.getpid())


def _exit_without(parent: int, sign: Path | None, over: threading.Event) -> None:
    """Input never ends if a killed client's other children still hold the pipe."""
    while os.getppid() == parent and (not presence.is_dismissed(sign) or over.is_set()):
        time.sleep(PARENT_CHECK_S)
    os._exit(0)
