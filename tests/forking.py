"""Commands and residents forked from a process that has Django loaded already.

Loading takes most of a second, and the everyday suite would do it hundreds of times. A fork still
runs the launcher in a process of its own, with the test's environment, folder and pipes. Whatever
depends on how Python or Django starts is left to the installed command.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from aisquare_site.cli.resident import control
from memory.core import pidfiles, storevars
from tests import postgres
from tests.outside import CHECKOUT

READ_AT_START = ("PYTHON", "LC_", "LD_", "TZ", "DJANGO_")


def can_imitate(env):
    """A fork can be given another database, but not another kind."""
    if (postgres.URL in env) != postgres.IS_CHOSEN:
        return False
    return env.get("LANG") == "C.UTF-8" and not any(name.startswith(READ_AT_START) for name in env)


@dataclass(frozen=True)
class Forks:
    address: str

    def run(self, argv, env, cwd, stdin):
        """Gives the exit code, and what was written to stdout and stderr."""
        (their_in, our_in), (our_out, their_out), (our_err, their_err) = (os.pipe() for _ in "ioe")
        request = {"argv": argv, "env": {name: str(env[name]) for name in env}, "cwd": str(cwd)}
        with self._fork(request, [their_in, their_out, their_err]) as replies:
            for descriptor in (their_in, their_out, their_err):
                os.close(descriptor)
            with ThreadPoolExecutor(2) as pool:
                pool.submit(_write, our_in, stdin)
                err, out = pool.submit(_read, our_err), _read(our_out)
            _pid, code = map(int, replies)
            return code, out, err.result()

    def spawn_resident(self, home, lock):
        """Stands in for `control._spawn`."""
        env = {name: os.environ[name] for name in control.PASSED_ON if name in os.environ}
        env |= storevars.among(os.environ)
        request = {"argv": None, "env": env | {"AISQUARE_HOME": str(home)}, "cwd": f"{home}/run"}
        os.ftruncate(lock, 0)
        with self._fork(request, [lock]) as replies:
            os.write(lock, pidfiles.signature(int(replies.readline())).encode())

    @contextmanager
    def _fork(self, request, descriptors):
        """Yields two lines: the child's id, and once it has ended its exit code."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(self.address)
            socket.send_fds(connection, [b"!"], descriptors)
            connection.sendall(json.dumps(request).encode() + b"\n")
            with connection.makefile() as replies:
                yield replies


@contextmanager
def started(env, empty_store):
    with (
        tempfile.TemporaryDirectory(prefix="forks-") as folder,
        socket.socket(socket.AF_UNIX) as listener,
    ):
        listener.bind(address := f"{folder}/socket")
        listener.listen(128)
        script = CHECKOUT / "tests/forkserver.py"
        command = [sys.executable, "-P", script, str(listener.fileno()), empty_store]
        if postgres.IS_CHOSEN:
            env = env | {postgres.URL: empty_store}
        # It leaves when its input closes, so also if pytest is killed.
        with subprocess.Popen(
            command,
            env=env,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
        ):
            listener.close()
            yield Forks(address)


def _read(descriptor):
    with open(descriptor, "rb") as stream:
        return stream.read()


def _write(descriptor, data):
    with suppress(BrokenPipeError), open(descriptor, "wb") as stream:
        stream.write(data or b"")
