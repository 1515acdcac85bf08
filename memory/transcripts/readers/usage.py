"""The client-neutral records of tokens and usage limits, and the parser of reset times."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from memory.core import timezones

# A larger count for one message is damage, not usage.
MAX_TOKENS = 100_000_000
MESSAGE_CHARS = 500

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1, "ms": 0.001}
_EPOCH = re.compile(r"\|(\d{10})\b")
_WAIT = re.compile(r"(?:resets?|again|retry) (?:after|in) (\d[\w .,]{1,60})")
_WAIT_PART = re.compile(r"(\d{1,6}(?:\.\d{1,12})?) ?(ms|[dhms])")
_CLOCK = re.compile(
    r"(?:resets?|again) (?:at |on )?"
    rf"(?:(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}} (?P<day>\d\d?)(?:st|nd|rd|th)?,? "
    r"(?:(?P<year>\d{4}),? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap])m"
    r"(?: \((?P<zone>[\w/+-]{1,60})\))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class RawUsage:
    """The tokens of one answer of a model. The three counts do not overlap."""

    # The same wherever the client repeats or copies the answer.
    key: str
    at: datetime | None
    input: int
    # Input that was read from the vendor's cache.
    cached: int
    output: int


@dataclass(frozen=True)
class UsageLimit:
    """A vendor's refusal to answer until a quota resets."""

    message: str
    at: datetime
    resets_at: datetime | None


def tokens(counts: dict[str, Any], *keys: str) -> int:
    """Return the sum of these counts, leaving out any that is not a sane number."""
    values = (counts.get(key) for key in keys)
    return sum(value for value in values if type(value) is int and 0 < value <= MAX_TOKENS)


def limit(message: str, at: datetime | None, resets_at: datetime | None = None) -> UsageLimit:
    """Build a limit. Without `resets_at`, the time is taken from the message."""
    message, at = " ".join(message[:MESSAGE_CHARS].split()), at or datetime.now(UTC)
    return UsageLimit(message, at, resets_at or reset_time(message, at))


def reset_time(message: str, said_at: datetime) -> datetime | None:
    """Return the time that a message gives as a wait, a time of day, a date or a Unix time."""
    if found := _EPOCH.search(message):
        return datetime.fromtimestamp(int(found[1]), UTC)
    if (found := _WAIT.search(message)) and (parts := _WAIT_PART.findall(found[1])):
        return said_at + timedelta(seconds=sum(float(n) * _SECONDS[unit] for n, unit in parts))
    with suppress(ValueError, KeyError, OSError, OverflowError):
        if found := _CLOCK.search(message):
            return _next(found, said_at).astimezone(UTC)
    return None


def _next(found: re.Match[str], said_at: datetime) -> datetime:
    """Return the first such time after `said_at`. Clients that name no zone mean the machine's."""
    zone: tzinfo | None = ZoneInfo(found["zone"]) if found["zone"] else timezones.local()
    now = said_at.astimezone(zone).replace(tzinfo=zone, second=0, microsecond=0)
    hour = int(found["hour"]) % 12 + 12 * (found["half"].lower() == "p")
    then = now.replace(hour=hour, minute=int(found["minute"] or 0))
    if not found["month"]:
        return then + timedelta(days=then < now)
    month, day = _MONTHS.index(found["month"].lower()) + 1, int(found["day"])
    year = int(found["year"] or now.year + ((month, day) < (now.month, now.day)))
    return then.replace(year=year, month=month, day=day)
