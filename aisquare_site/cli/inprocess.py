"""Runs one command line in the caller's own process, when no resident has answered it."""

import io
import sys
from contextlib import suppress

from aisquare_site.cli import catalog, lazyimports, startup
from aisquare_site.cli.resident.client import CommandCall
from memory.core import caller, paths
from memory.core.errors import AisquareError
from memory.store import location


def run(call: CommandCall) -> int:
    """Load as much of Django as the command needs, run it, and return its exit code."""
    name, words = call.name, call.words
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    who = caller.Caller.of_this_process()
    who.stdin, who.call_id = call.stdin, call.id
    call.missing = call.missing and catalog.wants_resident(name)
    with caller.serving(who):
        if name in catalog.NEED_EVERY_APP or location.url():
            # These may sign things, and the key that they sign with lives in the home.
            # With a store in PostgreSQL, nothing else would make the home.
            with suppress(OSError):
                paths.private_folder(paths.home())
        with suppress(AisquareError):
            startup.settle_restore()
        everything = name in catalog.NEED_EVERY_APP | catalog.READ_EVERY_APP
        # Migrating the store takes every app too.
        everything = everything or not startup.store_is_current()
        if lazyimports.suits(name, words):
            lazyimports.begin()
        try:
            startup.load_django(everything=everything)
        except AisquareError as problem:
            who.stderr.write(f"error: {problem.message}\n")
            return 1

        # These import models, so they have to wait for Django.
        from django.db import connection

        from aisquare_site.cli import dispatch
        from aisquare_site.cli.resident import receipts

        if call.unanswered_id:
            code = receipts.run_unless_done(call.id, lambda: dispatch.run(name, words))
        else:
            code = dispatch.run(name, words)
        if who.stdout:
            who.stdout.flush()
        # The last connection to close folds the write-ahead log into the file.
        connection.close()
        return code
