"""The machines: the owner's home, which is also the server's, and two that are logged in to it."""

import os
import signal
import socket
import sqlite3
import subprocess
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple

from tests.serving import Server
from tests.world import World, wait_until

DISK = "256m"
REMOTE = "https://git.example.com/acme/shop.git"
MEMBERS = ("ana", "ben")
LASTING = ("resident", "worker", "server")


class Process(NamedTuple):
    pid: int
    kind: str
    home: str
    megabytes: float
    files: int


class Home(World):
    def __init__(self, folder):
        super().__init__(folder)
        self.name = folder.name
        del self.env["AISQUARE_WORKER"]
        self.git("remote", "add", "origin", REMOTE)
        # Odd while the disk is full, so that a call can tell whether it ever was meanwhile.
        self.fillings = 0
        self.in_flight = set()

    def rows(self, query):
        with closing(sqlite3.connect(self.database, timeout=60)) as store:
            return store.execute(query).fetchall()


class Team:
    def __init__(self, folder):
        self.folder, self.homes, self.process = folder, [], None
        self.log = folder / "server.log"

    def __enter__(self):
        with ExitStack() as stack:
            for name in ("owner", *MEMBERS):
                self.homes.append(home := Home(self.folder / name))
                home.data.mkdir()
                options = f"size={DISK},mode=700"
                subprocess.check_call(["mount", "-t", "tmpfs", "-o", options, "soak", home.data])
                stack.callback(subprocess.call, ["umount", "--lazy", home.data])
            stack.callback(self._end_processes)
            self._join()
            self._undo = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._undo.close()

    def _join(self):
        self.host = self.homes[0]
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.host.run("team", "on")
        self.host.run("access", "init")
        self.start_server()
        for home in self.homes[1:]:
            added = self.host.json("access", "user", "add", home.name, "--url", self.url)
            home.run("login", added["join_code"], "--yes")
        for home in self.homes:
            home.start_resident()

    def start_server(self):
        with self.log.open("ab") as log:
            self.process = self.host.spawn("serve", "--json", "--port", self.port, stderr=log)
        assert b'"url"' in self.process.stdout.readline(), self.log.read_text()[-2_000:]
        self.server = Server(self.host, self.process, self.url, self.log, None)

    def processes(self):
        """Those in our mount namespace, which nothing but what we started can be in."""
        ours, found = os.readlink("/proc/self/ns/mnt"), []
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError, KeyError):
                if os.readlink(folder / "ns/mnt") == ours and int(folder.name) != os.getpid():
                    found.append(self._described(folder))
        return found

    def _described(self, folder):
        words = (folder / "cmdline").read_text().split("\0")
        kinds = {"aisquare_site.cli.resident": "resident", "aisquare_site.cli.worker": "worker"}
        kind = next((kinds[word] for word in words if word in kinds), "command")
        status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
        environment = (folder / "environ").read_text()
        return Process(
            int(folder.name),
            "server" if "serve" in words else kind,
            next((home.name for home in self.homes if str(home.home) in environment), ""),
            int(status["VmRSS"].split()[0]) / 1024,
            len(os.listdir(folder / "fd")),
        )

    def _end_processes(self):
        def are_gone():
            for process in (left := self.processes()):
                kill(process.pid)
            return not left

        wait_until(are_gone)


def kill(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
