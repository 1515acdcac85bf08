"""Reads fields from a hook's payload, in which any may be missing or of the wrong type."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from memory.core import caller, limits, text
from memory.transcripts.clientpaths import native

MAX_FILES = 500


def string(table: Any, key: str) -> str:
    value = table.get(key) if isinstance(table, dict) else None
    return value if isinstance(value, str) else ""


def has(table: Any, key: str) -> bool:
    return isinstance(table, dict) and bool(table.get(key))


def session_id(table: Any, key: str = "session_id") -> str:
    return text.one_line(string(table, key)[:255])


def path(named: str) -> Path | None:
    """Return the name as a Path, or None unless it is absolute, clean and of a sane length."""
    named = native(named)
    is_usable = named and len(named) <= limits.PATH_CHARS * 4 and text.clean(named) == named
    return Path(named) if is_usable and Path(named).is_absolute() else None


def files(names: Iterable[str], folder: Path | None) -> tuple[Path, ...]:
    """Return the files that a tool call names, which may be relative to `folder`."""
    wanted = [native(name) for name in dict.fromkeys(names) if name][:MAX_FILES]
    return tuple(filter(None, (path(os.path.join(folder or "", name)) for name in wanted)))


def fields(value: Any) -> dict[str, Any]:
    """Return the value as a dict, also if it was sent as a string of JSON."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def succeeded(exit_code: Any) -> bool | None:
    return exit_code == 0 if type(exit_code) is int else None


def workspace(roots: Any) -> Path:
    """Return the first open folder, or else the home: hooks run in the settings folder."""
    usable = (path(root) for root in items(roots) if isinstance(root, str))
    return next(filter(None, usable), caller.current().user_home())
