"""Formats times in the user's time zone. Django has set this process's TZ to UTC."""

from contextlib import suppress
from datetime import datetime, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from memory.core import caller


def local(moment: datetime) -> datetime:
    return moment.astimezone(zone())


def zone() -> tzinfo | None:
    return _zone(caller.current().env.get("TZ", "").removeprefix(":"))


def full(moment: datetime) -> str:
    return f"{local(moment):%Y-%m-%d %H:%M:%S}"


def brief(moment: datetime) -> str:
    """Return eight characters: the time for today, or the date for other days."""
    then = local(moment)
    is_today = then.date() == datetime.now(then.tzinfo).date()
    return f"{then:%H:%M:%S}" if is_today else f"{then:%b %d}  "


@cache
def _zone(name: str) -> tzinfo | None:
    with suppress(OSError, ValueError, ZoneInfoNotFoundError):
        if name and not name.startswith("/"):
            return ZoneInfo(name)
        with open(name or "/etc/localtime", "rb") as file:
            return ZoneInfo.from_file(file)
    return None
