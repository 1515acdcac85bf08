"""Numbers the stdio MCP servers that have no client name, so that each has its own session."""

import threading
from contextlib import ExitStack, suppress
from functools import cache
from itertools import count
from pathlib import Path

from memory.core import paths, pidfiles
from memory.core.system import locks

# The locks are held until the process ends.
_held = ExitStack()
_one_thread = threading.Lock()


def number_in(project_id: str) -> int:
    """Return the lowest number, from 1, that no other running server of this project has."""
    with _one_thread:
        return _take_number(pidfiles.folder(), project_id)


@cache
def _take_number(folder: Path, project_id: str) -> int:
    with suppress(OSError):
        paths.private_folder(folder)
        for number in count(1):
            with suppress(TimeoutError):
                _held.enter_context(locks.file_lock(folder / f"mcp-{project_id}-{number}", wait=0))
                return number
    return 1
