"""Loading Django in the caller's own process, and running one command line in it."""

import gc
import io
import os
import sys
from contextlib import suppress

from aisquare_site.cli import catalog, lazyimports
from aisquare_site.cli.resident.client import CommandCall
from memory.core import caller, paths
from memory.core.errors import AisquareError
from memory.store import failures, location, schema

# Agents run these at every step, and each run uses little of what its command imports.
BRIEF_COMMANDS = ("hook", "task", "note", "context", "remember")


def run(call: CommandCall, with_django_commands: bool) -> int:
    name, words = call.name, call.words
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    who = caller.Caller.of_this_process()
    who.stdin, who.call_id = call.stdin, call.id
    if with_django_commands and name and not catalog.is_ours(name):
        name, words = "manage", [name, *words]
    with caller.serving(who):
        if name in catalog.NEED_EVERY_APP or location.url():
            # These may sign things, and the key that they sign with lives in the home.
            # With a store in PostgreSQL, nothing else would make the home.
            with suppress(OSError):
                paths.private_folder(paths.home())
        with suppress(AisquareError):
            settle_restore()
        everything = name in catalog.NEED_EVERY_APP | catalog.READ_EVERY_APP
        try:
            load_django(everything=everything or not _store_is_current())
        except AisquareError as problem:
            who.stderr.write(f"error: {problem.message}\n")
            return 1

        if name == "hook" and "wait" not in words:
            # Most of our modules are still to be imported, and it will soon be over.
            gc.disable()
        if name in BRIEF_COMMANDS:
            lazyimports.begin()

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


def settle_restore() -> None:
    """Finish or undo one that was killed."""
    if os.path.isdir(paths.restoring()):
        # Rarely needed, so hooks do not load it.
        from memory.store import restores

        restores.settle_if_abandoned()


def load_django(*, everything: bool) -> None:
    import django

    # Never `setdefault`: a Django developer's shell has settings of its own.
    module = "web" if everything else "commands"
    os.environ["DJANGO_SETTINGS_MODULE"] = f"aisquare_site.settings.{module}"
    os.environ.pop("Q_CLUSTER_NAME", None)
    # Importing makes many objects and no garbage; collecting meanwhile costs a tenth of the time.
    gc.disable()
    django.setup()
    gc.freeze()
    gc.enable()


def _store_is_current() -> bool:
    """If it cannot be read, the command that needs it will say why."""
    with suppress(AisquareError, *failures.STORE_ERRORS):
        caller.current().state.store_is_current = current = schema.is_current()
        return current
    return False
