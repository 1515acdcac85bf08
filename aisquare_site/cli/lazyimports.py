"""Delays running each of our modules until something in it is first used.

With no resident, as on Windows, plain imports make a prompt hook run 22% more CPU instructions,
and a tool hook 29% more (counted by cachegrind, on a small store).

`from bus import events` is delayed; `from bus.events import append` is not. An annotation such as
`events.Event` counts as a use, unless the file has `from __future__ import annotations`.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import LazyLoader
from types import ModuleType

from memory.core import credentials

PACKAGES = ("aisquare_site.", "snapshots.", "bus.", "memory.")
# `LazyLoader` is not thread-safe before Python 3.11.9, and a team server is contacted from a
# thread. So with a login only these are delayed, which that thread does not use.
WITH_LOGIN = ("aisquare_site.agents.", "memory.transcripts.readers.")
# The timer that starts a resident for a slow hook uses these from its own thread.
EAGER = ("aisquare_site.cli.resident.", "memory.core.system.")
# These are imported for what they register, so nothing may ever use a name in them.
REGISTRATIONS = frozenset({"apps", "kinds", "models", "receivers", "settings", "signals"})
# These run our code in several threads, load every page and route, or remove our files.
EAGER_COMMANDS = ("serve", "demo", "login", "manage", "doctor", "upgrade", "uninstall")
# The resident loads any command for its parser, but hands back the verbs that use these.
NOT_IN_RESIDENT = (
    *(f"aisquare_site.ops.{name}" for name in ("demo.", "doctor.", "install.up", "install.un")),
    *(f"aisquare_site.transfer.{name}." for name in ("backups", "exporters", "importers")),
    *(f"memory.exchange.{name}" for name in ("formats", "instructions", "markdown")),
)
NOT_WITHOUT_LOGIN = ("memory.sync.cli", "memory.sync.client.")


class LazyFinder:
    def __init__(self, packages: tuple[str, ...]) -> None:
        self.packages = packages

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        is_eager = name.startswith(EAGER) or not REGISTRATIONS.isdisjoint(name.split("."))
        if is_eager or not name.startswith(self.packages):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.loader and spec.submodule_search_locations is None:
            spec.loader = LazyLoader(spec.loader)
        return spec


def suits(name: str, words: list[str]) -> bool:
    """Return whether a command line may import lazily. The live board reads in threads."""
    is_live = name == "board" and any(word.startswith(("-w", "--watch")) for word in words)
    return name not in EAGER_COMMANDS and not is_live


def begin() -> None:
    """Make later imports lazy. Call it before `django.setup()`, to cover each app's `ready()`."""
    sys.meta_path.insert(0, LazyFinder(WITH_LOGIN if credentials.exist() else PACKAGES))


def begin_in_resident() -> None:
    """Make lazy only those modules that the resident's threads do not use."""
    unused = () if credentials.exist() else NOT_WITHOUT_LOGIN
    sys.meta_path.insert(0, LazyFinder((*NOT_IN_RESIDENT, *unused)))
