"""Which servers of this home are running. Each holds a lock on a file that describes it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from aisquare_site.resident import control as residents
from aisquare_site.server import listening, proof
from memory.core import locks, paths, processes


@dataclass(frozen=True)
class Server:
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
        return listening.url(self.host, self.port)

    @property
    def file(self) -> Path:
        return folder() / f"{self.port}-{self.pid}.json"

    def is_listening(self) -> bool:
        return proof.holds(self.proof_key, self.host, self.port)

    def stop(self) -> bool:
        """It leaves as a resident does: on a signal, or when its file goes."""
        pid = self.pid if self.pid_namespace == processes.namespace() else None
        return residents.stop(residents.Resident(self.file, pid, None))


def folder() -> Path:
    return paths.home() / "servers"


@contextmanager
def registered(server: Server) -> Iterator[None]:
    file = server.file
    draft = paths.private_folder(file.parent) / f"{file.stem}.tmp"
    # Locked before it has its name, so that nobody takes it for a dead server's.
    with locks.file_lock(draft, wait=0):
        draft.write_text(json.dumps(asdict(server)))
        draft.replace(file)
        try:
            yield
        finally:
            file.unlink(missing_ok=True)


def running() -> list[Server]:
    """Also clears away the files of servers that were killed."""
    servers = []
    for file in sorted(folder().glob("*.json")):
        with suppress(OSError, ValueError, TypeError), file.open() as handle:
            if locks.try_lock(handle.fileno()):
                file.unlink()
            else:
                servers.append(Server(**json.load(handle)))
    return servers
