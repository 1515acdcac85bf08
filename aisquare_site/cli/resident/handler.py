"""Runs one caller's command inside the resident."""

import io
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.db import connection

from aisquare_site.cli import dispatch
from aisquare_site.cli.resident import client, receipts
from memory.core import caller, storevars
from memory.store import schema
from memory.store.transactions import commit_at_end, driver, wait_for_lock

# After this long the call is handed back to its caller, which can wait without blocking a thread of
# ours.
LOCK_WAIT_S = 0.6

_one_writer = threading.Lock()
_our_database = storevars.among(os.environ)


def answer(request: dict[str, Any], peer: socket.socket) -> tuple[Any, ...]:
    """Run the request's command in one transaction, and return the reply for the launcher."""
    stdout, stderr = io.StringIO(), io.StringIO()
    who = caller.Caller(
        env=request["env"],
        cwd=Path(request["cwd"]),
        stdout=stdout,
        stderr=stderr,
        stdin=request["stdin"],
        stdin_is_terminal=request["stdin_is_terminal"],
        stdout_is_terminal=request["stdout_is_terminal"],
        columns=request["columns"] or 80,
        pid_namespace=request["pid_namespace"],
        parent_pid=request["parent_pid"],
        program=request["program"],
        in_resident=True,
        call_id=request["id"],
        state=caller.CallState(store_is_current=True),
    )
    try:
        _require_same_view(request)
        with caller.serving(who), commit_at_end(_turn_to_write()):
            code = dispatch.run(request["name"], request["words"])
            said = stdout.getvalue(), stderr.getvalue()
            if connection.in_atomic_block:
                receipts.save(request["id"], code, *said)
                _require_caller(peer)
    except caller.NeedsInput:
        return (client.WANTS_STDIN,)
    except caller.NeedsOwnProcess:
        return (client.DECLINED,)
    return (client.ANSWER, code, *(part.encode(errors="replace") for part in said))


def connect() -> None:
    """Open this thread's connection to the store, unless it is open."""
    if connection.connection is None:
        wait_for_lock(LOCK_WAIT_S)


@contextmanager
def _turn_to_write() -> Iterator[None]:
    """Hold the lock that lets one of our threads write at a time.

    It hands over faster and more fairly than SQLite's own wait, which sleeps and retries.
    """
    if not _one_writer.acquire(timeout=LOCK_WAIT_S):
        raise caller.NeedsOwnProcess
    try:
        yield
    finally:
        _one_writer.release()


def _require_same_view(request: dict[str, Any]) -> None:
    """Decline the call if its folder or database differs from ours, or the schema has changed."""
    folder = os.stat(request["cwd"])
    if (folder.st_dev, folder.st_ino) != request["cwd_inode"]:
        raise caller.NeedsOwnProcess
    if storevars.among(request["env"]) != _our_database:
        raise caller.NeedsOwnProcess
    connect()
    if schema.applied(driver()) != schema.shipped():
        raise caller.NeedsOwnProcess


def _require_caller(peer: socket.socket) -> None:
    """Roll back if the caller has disconnected, because it then runs the call itself."""
    peer.setblocking(False)
    try:
        peer.recv(1, socket.MSG_PEEK)
    except BlockingIOError:
        return
    finally:
        peer.settimeout(client.COMMAND_PATIENCE_S)
    raise caller.NeedsOwnProcess
