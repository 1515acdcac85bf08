"""Cleans, shortens and formats strings, so that any text is safe to store and to show."""

import re
import unicodedata
from datetime import UTC, datetime
from typing import Literal, overload

ELLIPSIS = "…"
# An estimate for prose, since each model has a tokenizer of its own.
BYTES_PER_TOKEN = 4
_TERMINAL_ESCAPE = re.compile(r"\x1b\[[0-?]{0,32}[ -/]{0,4}[@-~]")
_LINE_BREAK = re.compile(r"\r\n?|[\x0b\x0c\x85\u2028\u2029]")
# Controls, lone surrogates, and invisible characters that reorder or hide text.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff"
    r"\U000e0000-\U000e007f]"
)
_FEW_MARKS = 500
# Marks are not word characters, but for two Japanese ones.
_MANY_MARKS = r"((?:[^\w\s\0-\x7f]|[\uff9e\uff9f]){30})"


def clean(text: str) -> str:
    """Return the text with plain newlines, and nothing that a terminal or database would act on."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub("", _LINE_BREAK.sub("\n", _TERMINAL_ESCAPE.sub("", text)))


def one_line(text: str) -> str:
    """Return the cleaned text with each run of whitespace as one space."""
    return " ".join(clean(text).split())


def size(text: str) -> int:
    """Return the length in bytes of UTF-8."""
    return len(text.encode())


def shorten(text: str, max_bytes: int) -> str:
    """Cut the text to `max_bytes` of UTF-8, between characters and with an ellipsis."""
    data = text[: max_bytes + 1].encode()
    if len(data) <= max_bytes:
        return text
    return data[: max(max_bytes - size(ELLIPSIS), 0)].decode(errors="ignore").rstrip() + ELLIPSIS


def normalised(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Normalise Unicode. Long runs of combining marks go in pieces, to avoid quadratic time."""
    if len(text) <= _FEW_MARKS or text.isascii():
        return unicodedata.normalize(form, text)
    return "".join(unicodedata.normalize(form, piece) for piece in re.split(_MANY_MARKS, text))


def folded(text: str) -> str:
    """Return the form in which titles are compared, where case and spacing do not count."""
    return " ".join(normalised("NFKC", text).casefold().split())


def count(number: int, noun: str, plural: str = "") -> str:
    """Return a number with its noun, as in "2 files"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def span(seconds: float) -> str:
    """Return a length of time in its largest unit, as in "3h"."""
    for unit, length in (("d", 86_400), ("h", 3_600), ("m", 60)):
        if seconds >= length:
            return f"{round(seconds / length)}{unit}"
    return f"{max(int(seconds), 0)}s"


def ago(moment: datetime) -> str:
    return f"{span((datetime.now(UTC) - moment).total_seconds())} ago"


@overload
def timestamp(moment: datetime) -> str: ...
@overload
def timestamp(moment: datetime | None) -> str | None: ...
def timestamp(moment: datetime | None) -> str | None:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}Z" if moment else None
