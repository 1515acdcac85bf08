"""Puts off running each of our modules until something in it is first used.

With no resident, as on Windows, plain imports make every hook a sixth slower. In ms of CPU, as
medians of 25, a prompt takes 315 with this and 362 without, and a tool hook 284 and 338.

`from bus import events` is put off; `from bus.events import append` is not.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import LazyLoader
from types import ModuleType

from memory.core import credentials

PACKAGES = ("aisquare_site.", "snapshots.", "bus.", "memory.")
# The timer that starts a resident for a slow hook uses these from its own thread.
EAGER = ("aisquare_site.cli.resident.", "memory.core.")


class LazyFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith(PACKAGES) or name.startswith(EAGER):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.loader and spec.submodule_search_locations is None:
            spec.loader = LazyLoader(spec.loader)
        return spec


def begin() -> None:
    """Call once the models are loaded.

    `LazyLoader` is not thread-safe before Python 3.11.9, and a team server is asked from a thread.
    """
    if not credentials.exist():
        sys.meta_path.insert(0, LazyFinder)
