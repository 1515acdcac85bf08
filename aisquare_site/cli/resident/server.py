"""The resident's main loop: it serves calls, and exits when it is idle or out of date."""

import math
import os
import signal
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from aisquare_site import PACKAGES, __version__
from aisquare_site.cli import catalog, commands, lazyimports, startup
from aisquare_site.cli.resident import client, control, handler, receipts
from bus import upkeep
from memory.embeddings import cache
from memory.store import location

DEFAULT_IDLE_S = 1800
# Each has a database connection of about 2 MB, and only one at a time runs Python.
THREADS = 6
TICK_S = 0.5
CHORES_EVERY_S = 10


class ResidentServer:
    """Listens on the Unix socket and runs each call in a thread."""

    def __init__(self, lock: int) -> None:
        self.stem = client.stem()
        self.idle_s = _idle_seconds()
        self.started = self.last_call = time.monotonic()
        self.next_chores = self.started
        self.calls = 0
        self.stopping = False
        self.listener: socket.socket | None = None
        # The inodes of our lock file and of the store. We exit if either file is replaced or
        # deleted.
        self.anchors = {
            self.stem + ".lock": os.fstat(lock).st_ino,
            str(location.anchor()): location.anchor().stat().st_ino,
        }
        self.sources: dict[str, int] = {}

    def run(self) -> None:
        signal.signal(signal.SIGTERM, self._on_sigterm)
        _warm_up()
        control.reporters[Path(self.stem + ".lock")] = self._report
        cache.keep_loaded()
        pool = ThreadPoolExecutor(THREADS)
        next_tick = 0.0
        try:
            while not self.stopping:
                if time.monotonic() >= next_tick:
                    if not self._is_of_use():
                        break
                    self._upkeep(pool)
                    next_tick = time.monotonic() + TICK_S
                assert self.listener
                with suppress(OSError):
                    # Wait only until the next tick. An overdue one would run beside the next call,
                    # and slow it.
                    self.listener.settimeout(max(next_tick - time.monotonic(), 0))
                    pool.submit(self._serve, self.listener.accept()[0])
        finally:
            self._stop_listening()
            # A call that hangs must not keep the process alive.
            deadline = threading.Timer(client.COMMAND_PATIENCE_S, os._exit, [1])
            deadline.daemon = True
            deadline.start()
            pool.shutdown()

    def _serve(self, peer: socket.socket) -> None:
        with peer, suppress(OSError, EOFError):
            peer.settimeout(client.COMMAND_PATIENCE_S)
            request = client.receive(peer)
            if request == control.STATUS_REQUEST:
                return client.send(peer, self._report())
            self.last_call = time.monotonic()
            self.calls += 1
            if not self._anchors_hold():
                return client.send(peer, (client.DECLINED,))
            # On any other failure the connection closes, and the caller runs the call itself.
            client.send(peer, handler.answer(request, peer))
        return None

    def _is_of_use(self) -> bool:
        is_idle = time.monotonic() - self.last_call > self.idle_s
        return not is_idle and self._anchors_hold() and self._code_is_unchanged()

    def _anchors_hold(self) -> bool:
        try:
            return all(os.stat(path).st_ino == inode for path, inode in self.anchors.items())
        except OSError:
            return False

    def _code_is_unchanged(self) -> bool:
        for name, module in list(sys.modules.items()):
            # Asking a lazy module for its file would run it.
            is_run = type(module) is ModuleType
            if is_run and name.partition(".")[0] in PACKAGES and (file := module.__file__):
                try:
                    changed_at = os.stat(file).st_mtime_ns
                except OSError:
                    return False
                if self.sources.setdefault(file, changed_at) != changed_at:
                    return False
        return True

    def _upkeep(self, pool: ThreadPoolExecutor) -> None:
        startup.settle_restore()
        if self.listener is None or not os.path.exists(self.stem + ".sock"):
            self._stop_listening()
            self.listener = socket.socket(socket.AF_UNIX)
            # Relative to our folder, since a socket's address is limited to about 100 bytes.
            self.listener.bind(Path(self.stem + ".sock").name)
            self.listener.listen(128)
        if time.monotonic() >= self.next_chores:
            self.next_chores = time.monotonic() + CHORES_EVERY_S
            pool.submit(_chores)

    def _stop_listening(self) -> None:
        if self.listener:
            self.listener.close()
        Path(Path(self.stem + ".sock").name).unlink(missing_ok=True)

    def _on_sigterm(self, *_: object) -> None:
        self.stopping = True
        if self.listener:
            self.listener.close()

    def _report(self) -> dict[str, Any]:
        return {
            "version": __version__,
            "uptime_s": round(time.monotonic() - self.started),
            "calls": self.calls,
            "idle_limit_s": self.idle_s,
            "holds_model": cache.is_loaded(),
        }


def _warm_up() -> None:
    """Load the commands that the resident runs, so that the first call is fast too."""
    lazyimports.begin_in_resident()
    for name in filter(catalog.wants_resident, commands.installed()):
        commands.command(name).create_parser("aisquare", name)


def _chores() -> None:
    handler.connect()
    receipts.prune()
    upkeep.run()


def _idle_seconds() -> float:
    with suppress(ValueError):
        seconds = float(os.environ.get("AISQUARE_RESIDENT_IDLE_S", ""))
        if math.isfinite(seconds) and seconds >= 0:
            return seconds
    return DEFAULT_IDLE_S
