"""Reads fields from a hook's payload, in which any may be missing or of the wrong type."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from memory.core import limits, text

MOST_FILES = 500


def string(fields: Any, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


def has(fields: Any, key: str) -> bool:
    return isinstance(fields, dict) and bool(fields.get(key))


def session_id(fields: Any, key: str = "session_id") -> str:
    return text.one_line(string(fields, key)[:255])


def path(named: str) -> Path | None:
    """Return the name as a Path, or None unless it is absolute, clean and of a sane length."""
    is_usable = named and len(named) <= limits.PATH_CHARS * 4 and text.clean(named) == named
    return Path(named) if is_usable and Path(named).is_absolute() else None


def files(names: Iterable[str], folder: Path | None) -> tuple[Path, ...]:
    """Return the files that a tool call names, which may be relative to `folder`."""
    wanted = [name for name in dict.fromkeys(names) if name][:MOST_FILES]
    return tuple(filter(None, (path(os.path.join(folder or "", name)) for name in wanted)))
