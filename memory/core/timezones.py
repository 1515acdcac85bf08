"""Finds the user's time zone. Django has set this process's TZ to UTC."""

from contextlib import suppress
from datetime import tzinfo
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from memory.core import caller


def local() -> tzinfo | None:
    return _named(caller.current().env.get("TZ", "").removeprefix(":"))


@cache
def _named(name: str) -> tzinfo | None:
    with suppress(OSError, ValueError, ZoneInfoNotFoundError):
        if name and not name.startswith("/"):
            return ZoneInfo(name)
        with open(name or "/etc/localtime", "rb") as file:
            return ZoneInfo.from_file(file)
    return None
