"""Reads another tool's records, whose fields may be missing or of any type."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import Any

from memory.core import caller, text

# Squad writes a time as 05-24-01, to fit a file's name.
_DASHED_TIME = re.compile(r"T(\d\d)-(\d\d)-(\d\d)")


class SourceRow:
    """A table's row, a JSON object or front matter. Field names ignore case and `_`."""

    def __init__(self, fields: object) -> None:
        pairs = fields.items() if isinstance(fields, Mapping) else ()
        self.fields = {_plain(str(name)): value for name, value in pairs}

    def __bool__(self) -> bool:
        return bool(self.fields)

    def __contains__(self, name: str) -> bool:
        return _plain(name) in self.fields

    def __getitem__(self, name: str) -> str:
        return _text(self.get(name))

    def get(self, name: str) -> Any:
        return self.fields.get(_plain(name))

    def word(self, name: str) -> str:
        return text.folded(self[name]).strip(" .")

    def flag(self, name: str) -> bool:
        return self.word(name) in caller.ON

    def number(self, name: str) -> int:
        digits = self[name].strip().removesuffix(".0")
        return int(digits) if digits.isdecimal() and len(digits) < 10 else 0

    def nested(self, name: str) -> Any:
        """Return a list or an object, parsing it if the column holds JSON."""
        value = self.get(name)
        return json_in(value) if isinstance(value, str) else value

    def row(self, name: str) -> "SourceRow":
        return SourceRow(self.nested(name))

    def rows(self, name: str) -> list["SourceRow"]:
        value = self.nested(name)
        return [SourceRow(one) for one in value] if isinstance(value, list) else []

    def strings(self, name: str) -> list[str]:
        """Return the strings in a list or in a comma-separated line."""
        value = self.nested(name)
        parts = map(_text, value) if isinstance(value, list) else self[name].split(",")
        return [part.strip() for part in parts if part.strip()]

    def time(self, name: str, zone: tzinfo = UTC) -> datetime | None:
        return moment(self[name], zone)

    def stamp(self, name: str) -> str:
        return stamp(self.time(name))


def moment(said: str, zone: tzinfo = UTC) -> datetime | None:
    """Parse a time. Return None if it is unreadable, so that the item is still imported."""
    with suppress(ValueError, OverflowError):
        when = datetime.fromisoformat(_DASHED_TIME.sub(r"T\1:\2:\3", said.strip().upper()))
        return (when if when.tzinfo else when.replace(tzinfo=zone)).astimezone(UTC)
    return None


def stamp(when: datetime | None) -> str:
    return when.isoformat() if when else ""


def json_in(said: str) -> Any:
    """Return the JSON array or object in a text, or None."""
    if said.lstrip()[:1] in ("[", "{"):
        with suppress(ValueError, RecursionError):
            return json.loads(said)
    return None


@lru_cache(maxsize=256)
def _plain(name: str) -> str:
    return name.strip().lower().replace("_", "")


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value) if isinstance(value, str | int | float) else ""
