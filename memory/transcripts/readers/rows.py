"""Reads rows of JSON in which any field may be missing or of the wrong type.

Hooks import this, so the reading of whole files is in `streams`.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memory.core import textfiles

Row = dict[str, Any]

# How much of a running session's file a hook reads.
TAIL_BYTES = 512_000

_DECODER = json.JSONDecoder(strict=False)


def parse(line: str) -> Row | None:
    try:
        return table(_DECODER.raw_decode(line.lstrip("\0 \t\r\n"))[0])
    except (ValueError, RecursionError):
        return None


def table(value: Any, *keys: str) -> Row:
    """Return the object at a path of keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def string(value: Any, *keys: str) -> str:
    found = table(value, *keys[:-1]).get(keys[-1])
    return found if isinstance(found, str) else ""


def tables(value: Any) -> list[Row]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def words(content: Any) -> str:
    """Return the text of a string, or of a list of strings and blocks."""
    parts = content if isinstance(content, list) else [content]
    texts = (part if isinstance(part, str) else string(part, "text") for part in parts)
    return "\n".join(filter(None, texts))


def is_file(path: str) -> bool:
    """Return whether a path from a hook's payload is safe to open. A pipe would block."""
    return os.path.isabs(path) and os.path.isfile(path)


def tail(path: str, size: int) -> tuple[Iterator[Row], bool]:
    """Return the rows in a file's last `size` bytes, newest first, and whether it has more."""
    with open(path, "rb") as file:
        start = file.seek(max(os.fstat(file.fileno()).st_size - size, 0))
        lines = reversed(file.read(size).splitlines())
    return filter(None, (parse(textfiles.decode_lossy(line)) for line in lines)), start > 0


def latest_rows(path: str) -> Iterator[Row]:
    """Return a file's last rows, newest first. A file that cannot be read has none."""
    with suppress(OSError):
        if is_file(path):
            return tail(path, TAIL_BYTES)[0]
    return iter(())


def first_row(path: str) -> Row:
    """Return a file's first row, or an empty one if the file cannot be read."""
    with suppress(OSError):
        if is_file(path):
            with open(path, "rb") as file:
                return parse(textfiles.decode_lossy(file.readline(TAIL_BYTES))) or {}
    return {}
