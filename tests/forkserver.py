"""A process that `tests.forking` forks from. It keeps no store open."""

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
import tempfile
import threading
import traceback
from contextlib import closing, suppress
from functools import cache, partial

from aisquare_site import launcher
from aisquare_site.cli import catalog, startup
from aisquare_site.cli.resident import control
from memory.core import caller, paths, storevars
from memory.store import location, overrides, schema

sys.path.append(os.path.dirname(os.path.dirname(__file__)))
from tests import postgres
from tests.forking import COMMANDS, REPLY_BYTES, WEB, WEB_COMMANDS, Forks

LISTENER = socket.socket(fileno=int(sys.argv[1]))
FOLDER, KIND = os.path.split(LISTENER.getsockname())
# What the product imports only when it is needed, and most tests need.
PRELOADED = {
    COMMANDS: (
        "aisquare_site.cli.resident.server",
        "aisquare_site.agents.adapters.editors.changes",
        "aisquare_site.agents.adapters.config.commandlines",
        "memory.language.clashes",
        "memory.language.forms",
        "memory.language.prose",
        "memory.wiki.sidetables",
    ),
    WEB: ("aisquare_site.urls", "aisquare_site.server.runner", "aisquare_site.server.mcp.stdio"),
}


def preload():
    startup.load_django(everything=KIND == WEB)
    from aisquare_site.cli import commands

    gc.disable()
    for name in PRELOADED[KIND]:
        importlib.import_module(name)
    for name in WEB_COMMANDS if KIND == WEB else set(catalog.NAMES) - WEB_COMMANDS:
        commands.command(name).create_parser("aisquare", name)
    gc.freeze()
    gc.enable()


@cache
def rehearse(empty_store):
    """Make the commonest calls once, so that every fork finds their queries compiled."""
    from tests.inprocess import InProcess
    from tests.world import CODER, World, inside

    with tempfile.TemporaryDirectory() as home:
        postgres.furnish(world := InProcess(World(home)), empty_store)
        with overrides.opened(location.file_settings(world.database)):
            world.remember("Prices are in cents")
            world.add_task("Wire auth")
            world.start_team()
            world.prompt(prompt="What are prices in?")
            world.run("task", "next", "--claim", env=inside(CODER))
            world.edit_file(CODER, "cart.py")
            world.hook("stop")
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
            if KIND == COMMANDS and request["empty_store"]:
                rehearse(request["empty_store"])
            if not (pid := os.fork()):
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for inherited in (listener, ended, wakeup, connection, *callers.values()):
                    inherited.close()
                return request | {"descriptors": descriptors}
            for descriptor in descriptors:
                os.close(descriptor)
            callers[pid] = connection
            reply(connection, pid)
    return None


def report_exits(callers):
    while callers and (child := os.waitpid(-1, os.WNOHANG))[0]:
        with callers.pop(child[0]) as connection:
            reply(connection, os.waitstatus_to_exitcode(child[1]))


def reply(connection, number):
    with suppress(OSError):
        connection.sendall(b"%*d" % (REPLY_BYTES, number))


def become(argv, cwd, env, new_session, empty_store, descriptors):
    if new_session:
        os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    control._spawn = Forks(FOLDER, empty_store).spawn_resident
    if not argv:
        return run_resident(*descriptors)
    take_streams(descriptors)
    if KIND == WEB:
        startup.load_django = reload_settings
    elif not adopt_store(empty_store):
        os.execv(argv[0], argv)
    sys.argv, launcher.FIRST_PARENT = argv, os.getppid()
    return launcher.main()


def take_streams(descriptors):
    for number, descriptor in enumerate(descriptors):
        os.dup2(descriptor, number)
        os.close(descriptor)
    # The inherited streams remember what they were opened on.
    reopen = partial(os.fdopen, encoding="utf-8", closefd=False)
    sys.stdin = sys.__stdin__ = reopen(0, "r")
    sys.stdout = sys.__stdout__ = reopen(1, "w")
    sys.stderr = sys.__stderr__ = reopen(2, "w", buffering=1)


def run_resident(lock):
    for number in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), number)
    if not adopt_store(None):
        os.set_inheritable(lock, True)
        os.execv(
            sys.executable, [sys.executable, "-P", "-m", "aisquare_site.cli.resident", str(lock)]
        )
    from aisquare_site.cli.resident import handler

    # It was read when the module was imported, before the fork.
    handler._our_database = storevars.among(os.environ)
    sys.argv[1:] = [str(lock)]
    runpy.run_module("aisquare_site.cli.resident", run_name="__main__")
    return 0


def reload_settings(everything):
    """In place of loading Django. The store, the key and the cookies' names differ by home."""
    from django.conf import settings
    from django.db import connection
    from django_q.conf import Conf

    os.environ["DJANGO_SETTINGS_MODULE"] = settings.SETTINGS_MODULE
    connection.settings_dict.update(location.settings())
    for name, value in vars(importlib.reload(sys.modules[settings.SETTINGS_MODULE])).items():
        if name.isupper() and name != "DATABASES":
            setattr(settings, name, value)
    Conf.SECRET_KEY = settings.SECRET_KEY


def adopt_store(empty_store):
    """False if the store has to be migrated or restored, which takes every app."""
    from django.db import connection

    with caller.serving(caller.Caller.of_this_process()):
        connection.settings_dict.update(location.settings())
        if os.path.isdir(paths.restoring()):
            return False
        if empty_store and not (location.url() or os.path.lexists(paths.database())):
            schema._apply = partial(copy_store, empty_store)
            return True
        return startup.store_is_current()


def copy_store(source):
    """In place of the migrations, which take seconds."""
    from django.db import connection

    connection.ensure_connection()
    with closing(sqlite3.connect(f"file:{source}?immutable=1", uri=True)) as store:
        store.backup(connection.connection)


def leave(code):
    """As Python would, but without taking Django apart."""
    threading._shutdown()
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    os._exit(code)


if __name__ == "__main__":
    # A run of a few tests may never ask for a fork.
    if sys.stdin not in select.select([LISTENER, sys.stdin], [], [])[0]:
        preload()
    if request := serve(LISTENER):
        try:
            leave(become(**request))
        except Exception:
            traceback.print_exc()
            leave(1)
