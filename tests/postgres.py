"""A throwaway PostgreSQL cluster, on loopback and a port of its own.

With AISQUARE_TEST_DATABASE=postgresql, the fixtures keep their stores in one.
"""

import hashlib
import hmac
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from base64 import b64encode
from contextlib import contextmanager
from pathlib import Path

from tests import outside

IS_CHOSEN = outside.ENVIRON.get("AISQUARE_TEST_DATABASE") == "postgresql"
URL = "AISQUARE_DATABASE_URL"
# As on a real server, the product's role owns its database and is no superuser.
USER, PASSWORD = "team", "hunter2-of-the-tests"
QUICK = {"fsync": "off", "full_page_writes": "off", "shared_buffers": "64MB"}
IN_MEMORY = "/dev/shm"


def programs():
    """The folder of `initdb` and `pg_ctl`, which Debian keeps off PATH."""
    on_path = shutil.which("initdb", path=outside.ENVIRON.get("PATH"))
    found = [on_path] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return Path(found[-1]).resolve().parent if found else None


class Cluster:
    def __init__(self, folder, settings):
        self.folder, self.programs = Path(folder), programs()
        assert self.programs, "Install PostgreSQL's server: no `initdb` was found."
        self._numbers = itertools.count()
        # PostgreSQL refuses to run as root.
        self._user = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
        if self._user:
            shutil.chown(folder, "nobody")
        access = ("--username=postgres", "--auth-local=trust", "--auth-host=scram-sha-256")
        self._run("initdb", "--no-sync", "--encoding=UTF8", "--locale=C.UTF-8", *access)
        # Only now, since another process could take the port during those seconds.
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        settings = settings | {"port": self.port, "listen_addresses": "127.0.0.1"}
        settings |= {"unix_socket_directories": folder}
        with (self.folder / "data/postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log")

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    def url(self, database):
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def create(self, template="template0", options=""):
        """A new database's URL. `template` may be one too."""
        name, template = f"store_{next(self._numbers)}", template.rpartition("/")[2]
        # From version 15 the default copies through the log, which takes twice as long.
        if int((self.folder / "data/PG_VERSION").read_text()) >= 15:
            options += " STRATEGY FILE_COPY"
        self.ask(f"CREATE DATABASE {name} OWNER {USER} TEMPLATE {template} {options}")
        return self.url(name)

    def drop(self, url):
        self.ask(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def ask(self, statement):
        """As the superuser."""
        return ask(f"host={self.folder} port={self.port} user=postgres", statement)

    def _run(self, program, *words):
        command = [self.programs / program, "--pgdata", self.folder / "data", *words]
        env = {"PATH": "/usr/bin:/bin"}
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, **self._user)
        assert done.returncode == 0, done


@contextmanager
def running(settings=QUICK):
    """A cluster with the `QUICK` settings is kept in memory, if there is room."""
    has_room = os.path.isdir(IN_MEMORY) and shutil.disk_usage(IN_MEMORY).free > 4 << 30
    parent = IN_MEMORY if has_room and settings is QUICK else "/tmp"
    with tempfile.TemporaryDirectory(prefix="aisquare-pg-", dir=parent) as folder:
        cluster = Cluster(folder, settings)
        cluster.start()
        try:
            cluster.ask(f"CREATE ROLE {USER} LOGIN PASSWORD '{_verifier()}'")
            yield cluster
        finally:
            if (cluster.folder / "data/postmaster.pid").exists():
                cluster.stop("immediate")


def _verifier():
    """The password as SCRAM stores it. The usual 4,096 rounds would double each login's cost."""
    key = hashlib.pbkdf2_hmac("sha256", PASSWORD.encode(), b"salt", 1)
    client, server = (hmac.digest(key, name, "sha256") for name in (b"Client Key", b"Server Key"))
    parts = map(b64encode, (b"salt", hashlib.sha256(client).digest(), server))
    return (b"SCRAM-SHA-256$1:%s$%s:%s" % tuple(parts)).decode()


def ask(url, statement, parameters=None):
    import psycopg

    with psycopg.connect(url, autocommit=True) as database:
        cursor = database.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else None


def tables_holding(url, needle):
    tables = ask(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    selects = (
        f"SELECT '{name}' FROM {name} AS one WHERE strpos(one::text, %(needle)s) > 0"
        for (name,) in tables
    )
    return [name for (name,) in ask(url, " UNION ".join(selects), {"needle": needle})]


class Template(str):
    """The URL of a migrated database, to be copied."""

    cluster: Cluster


def furnish(world, empty_store):
    """Give a world a copy of the `empty_store` fixture, on whichever database that is."""
    world.data.mkdir(0o700, exist_ok=True)
    if isinstance(empty_store, Template):
        world.env[URL] = empty_store.cluster.create(empty_store)
    else:
        shutil.copy(empty_store, world.database)
