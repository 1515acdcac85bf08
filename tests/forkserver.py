"""The process that `tests.forking` forks from. It never opens a store itself."""

import atexit
import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import sqlite3
import sys
import traceback
from contextlib import closing, suppress

from aisquare_site import launcher
from aisquare_site.cli import catalog, startup
from aisquare_site.cli.resident import control
from memory.core import caller, paths
from memory.store import location, schema

LISTENER, EMPTY_STORE = int(sys.argv[1]), sys.argv[2]
# This only ends a command that would hang.
LONGEST_S = 120
OWN_SETTINGS = catalog.NEED_EVERY_APP | catalog.READ_EVERY_APP
# What the product imports only when it is needed, and most tests need.
PRELOADED = (
    "aisquare_site.cli.resident.server",
    "aisquare_site.agents.adapters.editors.changes",
    "aisquare_site.agents.adapters.config.commandlines",
    "memory.language.clashes",
    "memory.language.forms",
    "memory.language.prose",
    "memory.wiki.sidetables",
)


def preload():
    startup.load_django(everything=False)
    from aisquare_site.cli import dispatch

    for name in PRELOADED:
        importlib.import_module(name)
    for name in set(catalog.NAMES) - OWN_SETTINGS:
        dispatch.command(name)
    gc.freeze()


def serve(listener):
    """Returns a request in each child, and None in this process once its input closes."""
    ended, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    signal.set_wakeup_fd(wakeup.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    callers = {}
    while sys.stdin not in (ready := select.select([listener, ended, sys.stdin], [], [])[0]):
        if ended in ready:
            ended.recv(1024)
            report_exits(callers)
        if listener in ready:
            connection = listener.accept()[0]
            descriptors = socket.recv_fds(connection, 1, 3)[1]
            with connection.makefile() as lines:
                request = json.loads(lines.readline())
            if not (pid := os.fork()):
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for inherited in (listener, ended, wakeup, connection, *callers.values()):
                    inherited.close()
                return request | {"descriptors": descriptors}
            for descriptor in descriptors:
                os.close(descriptor)
            callers[pid] = connection
            connection.sendall(b"%d\n" % pid)
    return None


def report_exits(callers):
    while callers and (child := os.waitpid(-1, os.WNOHANG))[0]:
        with callers.pop(child[0]) as connection, suppress(OSError):
            connection.sendall(b"%d\n" % os.waitstatus_to_exitcode(child[1]))


def become(argv, env, cwd, descriptors):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    return run_command(argv, descriptors) if argv else run_resident(*descriptors)


def run_command(argv, streams):
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    # The inherited streams remember what they were opened on.
    sys.stdin, sys.stdout, sys.stderr = (
        os.fdopen(number, mode, encoding="utf-8", closefd=False)
        for number, mode in enumerate("rww")
    )
    signal.alarm(LONGEST_S)
    if launcher.split_command(argv[1:])[0] in OWN_SETTINGS or not adopt_store():
        os.execv(argv[0], argv)
    sys.argv = argv
    return launcher.main()


def run_resident(lock):
    os.setsid()
    for number in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), number)
    if not adopt_store():
        os.set_inheritable(lock, True)
        os.execv(
            sys.executable, [sys.executable, "-P", "-m", "aisquare_site.cli.resident", str(lock)]
        )
    sys.argv[1:] = [str(lock)]
    runpy.run_module("aisquare_site.cli.resident", run_name="__main__")
    return 0


def adopt_store():
    """False if the store has to be migrated or restored, which takes every app."""
    from django.db import connection

    with caller.serving(caller.Caller.of_this_process()):
        connection.settings_dict.update(location.settings())
        if os.path.isdir(paths.restoring()):
            return False
        if not (location.url() or os.path.lexists(paths.database())):
            schema._apply = copy_empty_store
            return True
        return startup.store_is_current()


def copy_empty_store():
    """In place of the migrations, which take seconds."""
    from django.db import connection

    with closing(sqlite3.connect(f"file:{EMPTY_STORE}?immutable=1", uri=True)) as empty:
        empty.backup(connection.connection)


def leave(code):
    """As Python would, but without taking Django apart."""
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    os._exit(code)


if __name__ == "__main__":
    sys.path.append(os.path.dirname(os.path.dirname(__file__)))
    from tests.forking import Forks

    listener = socket.socket(fileno=LISTENER)
    control._spawn = Forks(listener.getsockname()).spawn_resident
    preload()
    if request := serve(listener):
        try:
            leave(become(**request))
        except Exception:
            traceback.print_exc()
            leave(1)
