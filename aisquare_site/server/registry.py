"""Records which servers of this home are running. Each holds a lock on a file that describes it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from aisquare_site.server import proof, sockets
from memory.core import paths, pidfiles
from memory.core.system import locks, processes


@dataclass(frozen=True)
class RunningServer:
    host: str
    port: int
    project_id: str
    proof_key: str = field(repr=False)
    pid: int = field(default_factory=os.getpid)
    pid_namespace: str = field(default_factory=processes.namespace)
    # How other machines reach it, if they can.
    public_url: str = ""

    @property
    def url(self) -> str:
        return sockets.url(self.host, self.port)

    @property
    def file(self) -> Path:
        return folder() / f"{self.port}-{self.pid}.json"

    def is_listening(self) -> bool:
        return proof.holds(self.proof_key, self.host, self.port)

    @property
    def pid_here(self) -> int | None:
        """Return the process id, unless it belongs to another container."""
        return self.pid if self.pid_namespace == processes.namespace() else None

    def stop(self) -> bool:
        """Stop the server, by a signal or by removing its file. Return whether it stopped."""
        return pidfiles.stop(self.file, self.pid_here)


def folder() -> Path:
    return paths.home() / "servers"


@contextmanager
def registered(server: RunningServer) -> Iterator[None]:
    paths.private_folder(folder())
    with locks.held_file(server.file, json.dumps(asdict(server))):
        yield


def running() -> list[RunningServer]:
    """Return the running servers, and delete the files of those that were killed."""
    servers = []
    for file in sorted(folder().glob("[0-9]*-[0-9]*.json")):
        with suppress(OSError, ValueError, TypeError):
            server = RunningServer(**json.loads(file.read_bytes()))
            if locks.is_abandoned(file):
                file.unlink()
            else:
                servers.append(server)
    return servers
