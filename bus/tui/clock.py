"""Formats times in the user's time zone."""

from datetime import datetime

from memory.core import timezones


def local(moment: datetime) -> datetime:
    return moment.astimezone(timezones.local())


def full(moment: datetime) -> str:
    return f"{local(moment):%Y-%m-%d %H:%M:%S}"


def brief(moment: datetime) -> str:
    """Return eight characters: the time for today, or the date for other days."""
    then = local(moment)
    is_today = then.date() == datetime.now(then.tzinfo).date()
    return f"{then:%H:%M:%S}" if is_today else f"{then:%b %d}  "
