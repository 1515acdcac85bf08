"""Parses times as people type them: a span such as 7d, a UTC day, or a full timestamp."""

import re
from datetime import UTC, date, datetime, time, timedelta

from memory.core import text
from memory.core.errors import AisquareError

DAY = timedelta(days=1)
_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), timedelta(seconds=1)),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), timedelta(minutes=1)),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), timedelta(hours=1)),
    **dict.fromkeys(("d", "day", "days"), DAY),
    **dict.fromkeys(("w", "week", "weeks"), DAY * 7),
    **dict.fromkeys(("mo", "month", "months"), DAY * 30),
    **dict.fromkeys(("y", "year", "years"), DAY * 365),
}
_SPAN = re.compile(r"([0-9]{1,6}(?:\.[0-9]{1,6})?) ?([a-z]{1,7})(?: ago)?")
_LONGEST_S = 36_500 * DAY.total_seconds()
_DAYS_BACK = {"today": 0, "yesterday": 1}


def span(typed: str) -> timedelta:
    """Parse a length of time, such as `30m` or `2 weeks`."""
    if not (length := _span(text.one_line(typed[:100]).lower())):
        raise _unreadable(typed, "a length of time. Write it as 30m, 2h, 7d or 3w")
    return length


def moment(typed: str, *, end_of_day: bool = False) -> datetime:
    """Parse a point in time. A span counts back from now, and a day means its start or end."""
    words, now = text.one_line(typed[:100]).lower(), datetime.now(UTC)
    if (length := _span(words)) is not None:
        return now - length
    if day := _day(words, now.date()):
        return datetime.combine(day, time.max if end_of_day else time.min, UTC)
    try:
        exact = datetime.fromisoformat(words.upper())
        return exact.astimezone(UTC) if exact.tzinfo else exact.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        forms = "2h, 7d, yesterday, 2026-01-31 or 2026-01-31T09:30+01:00"
        raise _unreadable(typed, f"a time. Write it as {forms}") from None


def _span(words: str) -> timedelta | None:
    found = _SPAN.fullmatch(words)
    if not found or found[2] not in _UNITS:
        return None
    return timedelta(seconds=min(float(found[1]) * _UNITS[found[2]].total_seconds(), _LONGEST_S))


def _day(words: str, today: date) -> date | None:
    if words in _DAYS_BACK:
        return today - DAY * _DAYS_BACK[words]
    try:
        return date.fromisoformat(words)
    except ValueError:
        return None


def _unreadable(typed: str, wanted: str) -> AisquareError:
    shown = text.one_line(typed[:50])
    return AisquareError("invalid_value", f"{shown!r} is not {wanted}.", shown)
