"""A sandboxed command's side of a relay, and the files through which both sides talk.

A relay locks a ticket, `run/relay-ID`, which lists the folders in which it looks for requests. It
writes no file there, and answers beside the ticket, where the sandbox can only read.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from aisquare_site.cli.resident import client
from memory.core.system import locks

TICK_S = 0.005
PICKUP_WAIT_S = 20
# Exit codes that no command has: the relay will not run it, or needs its standard input first.
DECLINED, WANTS_STDIN = 76, 77


def answer_file(ticket: Path, request: str, part: str) -> Path:
    """Return the file for a request's `out`, `err` or `code`. The code is written last."""
    return ticket.with_name(f"{ticket.name}.{request}.{part}")


def run(call: client.CommandCall, read_stdin: Callable[[], bytes]) -> int | None:
    """Have a relay run the command and return its exit code, or None if it must run here."""
    request: dict[str, Any] = {
        "argv": sys.argv[1:],
        "env": {name: value for name, value in os.environ.items() if name.startswith("AISQUARE_")},
        "stdin": None,
    }
    try:
        request["cwd"] = os.getcwd()
    except OSError:
        return None
    for found in filter(locks.is_held, Path(client.home(), "run").glob("relay-" + "?" * 12)):
        if (code := _ask(found, request)) == WANTS_STDIN:
            call.stdin = read_stdin()
            request["stdin"] = call.stdin.decode("latin-1")
            code = _ask(found, request)
        if code != DECLINED:
            return code
    return None


def _ask(found: Path, request: dict[str, Any]) -> int:
    if not (inbox := _writable_inbox(found)):
        return DECLINED
    name = os.urandom(6).hex()
    try:
        # Locked, so that the relay can tell if we are killed.
        with locks.file_lock(draft := inbox / f"{name}.draft", wait=0):
            draft.write_text(json.dumps(request), "ascii")
            draft.rename(inbox / name)
            return _wait_for_answer(found, name)
    finally:
        with suppress(OSError):
            (inbox / name).unlink()


def _writable_inbox(found: Path) -> Path | None:
    with suppress(OSError, ValueError):
        for inbox in map(Path, json.loads(found.read_bytes())):
            with suppress(OSError):
                inbox.mkdir(0o700, exist_ok=True)
                return inbox
    return None


def _wait_for_answer(found: Path, name: str) -> int:
    out, err, ending = (answer_file(found, name, part) for part in ("out", "err", "code"))
    deadline = time.monotonic() + PICKUP_WAIT_S
    while not ending.exists():
        is_waiting = out.exists() or time.monotonic() < deadline
        if not (is_waiting and locks.is_held(found)):
            sys.stderr.write(
                "error: The hook that runs this command outside the sandbox gave no answer. "
                "See whether it took effect, and if not, run it again.\n"
            )
            return 1
        time.sleep(TICK_S)
    if (code := int(ending.read_bytes())) not in (DECLINED, WANTS_STDIN):
        for stream, file in ((sys.stdout, out), (sys.stderr, err)):
            stream.buffer.write(file.read_bytes())
            stream.flush()
    return code
