"""Commands, servers and residents forked from a process that has Django loaded already.

Loading takes half a second for a command and two for a server, and the tests would do it thousands
of times. A fork still runs the launcher in a process of its own, with the test's environment,
folder and streams. Whatever depends on how Python or Django starts is left to the installed
command.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from aisquare_site import launcher
from aisquare_site.cli import catalog
from aisquare_site.cli.resident import control
from memory.core import pidfiles, storevars
from tests import postgres
from tests.outside import CHECKOUT

# There is one fork server for each settings module.
COMMANDS, WEB = "commands", "web"
WEB_COMMANDS = catalog.NEED_EVERY_APP | catalog.READ_EVERY_APP
READ_AT_START = ("PYTHON", "LC_", "LD_", "TZ", "DJANGO_", "AISQUARE_LOG_FORMAT")
KNOWN_OPTIONS = {"cwd", "env", "stdin", "stdout", "stderr", "text", "start_new_session"}
# A fork server answers with the child's id, and later with its exit code, each padded to this.
REPLY_BYTES = 12


def can_imitate(env, **options):
    """A fork can be given another database, but not another kind."""
    return (
        bool(env.get(postgres.URL)) == postgres.IS_CHOSEN
        and env.get("LANG") == "C.UTF-8"
        and not any(name.startswith(READ_AT_START) for name in env)
        and options.keys() <= KNOWN_OPTIONS
    )


@dataclass
class Forks:
    folder: str
    # If set, a command in a new home copies this file, and does not build a store.
    empty_store: str | None = None

    def spawn(self, argv, **options):
        """Takes and gives what `subprocess.Popen` does."""
        name, _ = launcher.split_command(argv[1:])
        return Forked(self, WEB if name in WEB_COMMANDS else COMMANDS, argv, **options)

    def spawn_resident(self, home, lock):
        """Stands in for `control._spawn`."""
        env = {name: os.environ[name] for name in control.PASSED_ON if name in os.environ}
        env |= storevars.among(os.environ) | {"AISQUARE_HOME": home}
        os.ftruncate(lock, 0)
        with self.fork(COMMANDS, None, f"{home}/run", env, [lock], new_session=True) as replies:
            os.write(lock, pidfiles.signature(int(replies.recv(REPLY_BYTES))).encode())

    def fork(self, server, argv, cwd, env, descriptors, *, new_session):
        """Gives the connection on which the server replies."""
        request = {"argv": argv, "cwd": cwd, "env": env, "new_session": new_session}
        request["empty_store"] = self.empty_store
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(f"{self.folder}/{server}")
        socket.send_fds(connection, [b"!"], descriptors)
        connection.sendall(json.dumps(request, default=os.fspath).encode() + b"\n")
        return connection


class Forked(subprocess.Popen):
    """A child of a fork server. `Popen` makes its pipes, and the server tells how it ended."""

    def __init__(self, forks, server, argv, *, cwd, env, start_new_session=False, **options):
        self._fork = lambda streams: forks.fork(
            server, argv, cwd, env, streams, new_session=start_new_session
        )
        super().__init__(argv, **options)

    def _execute_child(self, *arguments):
        # The two ends of stdin, stdout and stderr. An end is -1 if the stream is inherited.
        ends = their_in, _, _, their_out, _, their_err = arguments[10:16]
        theirs = enumerate((their_in, their_out, their_err))
        self._replies = self._fork([number if end == -1 else end for number, end in theirs])
        self._close_pipe_fds(*ends)
        self.pid = int(self._replies.recv(REPLY_BYTES))

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        if self.returncode is None:
            self._replies.settimeout(timeout and max(timeout, 0))
            try:
                self.returncode = int(self._replies.recv(REPLY_BYTES))
            except (TimeoutError, BlockingIOError):
                raise subprocess.TimeoutExpired(self.args, timeout) from None
            self._replies.close()
        return self.returncode


@contextmanager
def started(env):
    if postgres.IS_CHOSEN:
        # The settings name the backend. With a key given, nothing connects to read one.
        env = env | {postgres.URL: "postgresql://127.0.0.1:1/none", storevars.SECRET_KEY: "none"}
    with tempfile.TemporaryDirectory(prefix="forks-") as folder, ExitStack() as servers:
        for server in (COMMANDS, WEB):
            servers.enter_context(_start(f"{folder}/{server}", env))
        yield Forks(folder)


def _start(address, env):
    """The server leaves when its input closes, so also if pytest is killed."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(128)
        return subprocess.Popen(
            [sys.executable, "-P", CHECKOUT / "tests/forkserver.py", str(listener.fileno())],
            env=env,
            cwd=os.path.dirname(address),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
        )
