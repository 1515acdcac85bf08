"""Cleans, limits and redacts text. All text passes through here before it is stored."""

import re
from collections.abc import Iterable
from functools import lru_cache

from memory.core import config, limits, text
from memory.core.errors import AisquareError
from memory.core.redaction import redact

_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
_NAME_CHARS = 24


def prose(typed: str, what: str, *, required: bool = False, most: int = limits.TEXT_CHARS) -> str:
    _bound(typed, what, most)
    value = typed and redact(text.clean(typed), config.get("redaction.level")).strip()
    if required and not value:
        raise AisquareError("invalid_value", f"The {what} is empty. Give some text.")
    return value


def verbatim(typed: str, what: str, *, most: int) -> str:
    """Return the text redacted, and without what no store can hold. Clean it before showing it."""
    _bound(typed, what, most)
    level = config.get("redaction.level")
    value = redact(_UNSTORABLE.sub("", typed), level)
    cleaned = text.clean(value)
    # An invisible character may stand in the middle of a secret.
    if cleaned != value and (redacted := redact(cleaned, level)) != cleaned:
        return redacted
    return value


def refuse_secret(typed: str, what: str, fix: str, *, most: int) -> None:
    """Raise if the text holds a secret. Use it for commands and patterns.

    Those are run or matched, so redacting them would break them.
    """
    if prose(typed, what, most=most) != text.clean(typed).strip():
        message = f"The {what} seems to hold a secret, which is never stored. {fix}"
        raise AisquareError("invalid_value", message)


def _bound(typed: str, what: str, most: int) -> None:
    if len(typed) > most:
        message = f"The {what} has {len(typed):,} characters; the limit is {most:,}. Shorten it."
        raise AisquareError("invalid_value", message)


def line(typed: str, what: str, *, required: bool = False, most: int = limits.TITLE_CHARS) -> str:
    if 0 < len(typed) <= min(most, _NAME_CHARS) and (
        name := _name(typed, config.get("redaction.level"))
    ):
        return name[:most]
    value = prose(typed, what, required=required, most=most)
    return value and text.one_line(value)[:most]


@lru_cache(maxsize=256)
def _name(typed: str, level: str) -> str:
    """Check a name. It is cached, as a bulk write repeats the same tags, authors and sources."""
    return text.one_line(redact(text.clean(typed), level))


def excerpt(typed: str, most: int) -> str:
    """Return text shortened instead of refused, for when nobody can be asked to shorten it.

    It is redacted first, so that a key is not cut in two and missed.
    """
    value = prose(typed[: most * 2], "text", most=most * 2)
    return value if len(value) <= most and len(typed) <= most * 2 else value[:most] + text.ELLIPSIS


def names(typed: Iterable[str], what: str, *, most: int, each: int) -> list[str]:
    values = list(dict.fromkeys(filter(None, (line(name, what, most=each) for name in typed))))
    if len(values) > most:
        message = f"There are {len(values):,} {what}s; the limit is {most}. Give fewer."
        raise AisquareError("invalid_value", message)
    return values


def choice(typed: str, what: str, choices: Iterable[str]) -> str:
    value, allowed = typed.strip().lower(), list(choices)
    if value not in allowed:
        shown = text.one_line(typed)[:50]
        message = f"There is no {what} {shown!r}. Use one of {', '.join(allowed)}."
        raise AisquareError("invalid_value", message, shown)
    return value
