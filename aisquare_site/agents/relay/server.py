"""The relay's process. It trusts nothing in a request, since any sandboxed program can send one."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from aisquare_site import LAUNCH
from aisquare_site.agents.relay import patterns
from aisquare_site.cli import relayed
from memory.core import git, limits
from memory.core.system import locks, processes

TICK_S = 0.02
# How long the call may wait at a permission prompt, or run other commands first.
LONGEST_WAIT_S = 3600
# These only say who acts, and where. Any other setting must be as the hooks have it.
MAY_DIFFER = tuple(f"AISQUARE_{name}" for name in ("AGENT", "NAME", "PROJECT", "ROLE", "SESSION"))
# Input is fetched only for a command that reads it, or one in `while read` would swallow the rest.
_WITHOUT_INPUT = (
    "import os; from types import SimpleNamespace as Bag; "
    f"sys.stdin = Bag(buffer=Bag(read=lambda size: os._exit({relayed.WANTS_STDIN}))); "
)


@dataclass
class Relay:
    """Serves the requests of one shell call."""

    ticket: str
    inboxes: list[str]
    patterns: list[str]
    folder: str
    transcript: str
    # Its size at the hook. A refusal may be written before this process has started.
    transcript_bytes: int
    call_id: str

    def run(self, client_pid: int) -> None:
        stamp, deadline = processes.stamp(client_pid), time.monotonic() + LONGEST_WAIT_S
        threads: dict[str, threading.Thread] = {}
        for _ in self._while_the_call_lasts():
            if time.monotonic() > deadline or processes.is_alive(client_pid, stamp) is False:
                break
            for file in self._requests():
                if file.name not in threads:
                    threads[file.name] = threading.Thread(target=self._serve, args=[file])
                    threads[file.name].start()
        for thread in threads.values():
            thread.join()
        # Not left to a command, since another of the same call may be about to use the folder.
        for inbox in self.inboxes:
            with suppress(OSError):
                os.rmdir(inbox)
        for file in Path(self.ticket).parent.glob(f"{Path(self.ticket).name}*"):
            file.unlink(missing_ok=True)

    def _while_the_call_lasts(self) -> Iterator[None]:
        """Yield until the hook after the call empties the ticket, or the transcript has a result.

        No hook follows a call that the user or the client's rules have refused.
        """
        result = f'"tool_use_id":{json.dumps(self.call_id)}'.encode()
        read_to = self.transcript_bytes
        while _size(self.ticket):
            if (size := _size(self.transcript)) > read_to:
                with suppress(OSError), open(self.transcript, "rb") as transcript:
                    transcript.seek(max(read_to - len(result), 0))
                    if result in transcript.read():
                        return
                read_to = size
            yield
            time.sleep(TICK_S)

    def _requests(self) -> Iterator[Path]:
        for inbox in self.inboxes:
            with suppress(OSError):
                names = (name for name in os.listdir(inbox) if re.fullmatch("[0-9a-f]{12}", name))
                yield from (Path(inbox, name) for name in names)

    def _serve(self, file: Path) -> None:
        out, err, draft, ending = (
            relayed.answer_file(Path(self.ticket), file.name, part)
            for part in ("out", "err", "draft", "code")
        )
        code = relayed.DECLINED
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            with open(descriptor, "rb") as sent:
                # JSON takes up to six characters for a byte of input.
                request = json.loads(sent.read(8 * limits.INPUT_BYTES))
                if self._allows(request):
                    with out.open("wb") as stdout, err.open("wb") as stderr:
                        code = _run(request, sent, stdout, stderr)
        draft.write_text(str(code), "ascii")
        draft.rename(ending)
        # The command has yet to read its answer, and holds its request until then.
        deadline = time.monotonic() + relayed.PICKUP_WAIT_S
        while os.path.lexists(file) and time.monotonic() < deadline:
            time.sleep(TICK_S)

    def _allows(self, request: dict[str, Any]) -> bool:
        differing = (name for name, value in request["env"].items() if os.getenv(name) != value)
        return (
            patterns.allow(self.patterns, request["argv"])
            and all(name in (*MAY_DIFFER, "AISQUARE_HOME") for name in differing)
            and _is_same_repository(Path(request["cwd"]), Path(self.folder))
        )


def _run(request: dict[str, Any], sent: BinaryIO, stdout: BinaryIO, stderr: BinaryIO) -> int:
    """Run the command, and return its exit code. End it if whoever asked has gone."""
    given = request["stdin"]
    stdin = None if given is None else given.encode("latin-1")
    script = f"import sys; {_WITHOUT_INPUT * (given is None)}{LAUNCH}"
    own = {name: value for name, value in request["env"].items() if name in MAY_DIFFER}
    with subprocess.Popen(
        [sys.executable, "-P", "-c", script, *request["argv"]],
        cwd=request["cwd"],
        env=os.environ | own,
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=stderr,
    ) as command:
        threading.Thread(target=_end_without, args=[sent, command], daemon=True).start()
        command.communicate(stdin)
    return command.returncode if command.returncode >= 0 else 1


def _end_without(sent: BinaryIO, command: "subprocess.Popen[bytes]") -> None:
    with suppress(ValueError, OSError):
        while not locks.try_lock(sent.fileno()):
            time.sleep(TICK_S)
        command.kill()


def _is_same_repository(asked: Path, own: Path) -> bool:
    """Say whether git has the same settings in both. In another's, it could be made to run code."""
    theirs, ours = (git.find(Path(os.path.realpath(folder))) for folder in (asked, own))
    if theirs is None or ours is None:
        return theirs is None
    is_worktree = theirs.git_dir.parent == ours.common_dir / "worktrees"
    return is_worktree or theirs.git_dir in (ours.git_dir, ours.common_dir)


def _size(file: str) -> int:
    with suppress(OSError, ValueError):
        return os.stat(file).st_size
    return 0


if __name__ == "__main__":
    os.umask(0o077)
    Relay(**json.load(sys.stdin)).run(int(sys.argv[1]))
