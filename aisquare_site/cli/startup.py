"""Prepares a process to use the store, and sets Django up."""

import gc
import os
from contextlib import suppress

import django

from memory.core import caller, paths
from memory.core.errors import AisquareError
from memory.store import failures, schema


def settle_restore() -> None:
    """Finish or undo a restore that was killed."""
    if os.path.isdir(paths.restoring()):
        # Rarely needed, so hooks do not load it.
        from memory.store import restores

        restores.settle_if_abandoned()


def load_django(*, everything: bool) -> None:
    """Set Django up, with the `web` settings if `everything` and else with the smaller ones."""

    # Never `setdefault`: a Django developer's shell has settings of its own.
    module = "web" if everything else "commands"
    os.environ["DJANGO_SETTINGS_MODULE"] = f"aisquare_site.settings.{module}"
    os.environ.pop("Q_CLUSTER_NAME", None)
    # Importing makes many objects and no garbage; collecting meanwhile costs a tenth of the time.
    was_collecting = gc.isenabled()
    gc.disable()
    django.setup()
    gc.freeze()
    if was_collecting:
        gc.enable()


def store_is_current() -> bool:
    """Return whether the store is fully migrated. If it is unreadable, the command reports that."""
    with suppress(AisquareError, *failures.STORE_ERRORS):
        caller.current().state.store_is_current = current = schema.is_current()
        return current
    return False
