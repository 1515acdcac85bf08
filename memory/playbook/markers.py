"""Finds comments such as `[aisquare: helpful ID]`. Hooks import this, so it must stay light."""

import re
from typing import NamedTuple

_MARKER = re.compile(
    r"\[(?i:aisquare:[ \t]{0,4}(helpful|harmful))[ \t]{1,4}([\w-]{6,40})[ \t]{0,4}\]"
)


class MarkerComment(NamedTuple):
    """A marker that an edit wrote."""

    ref: str
    helpful: bool
    # False where a whole file was written, and the comment may have been in it before.
    is_new: bool


def every(text: str) -> list[tuple[str, bool]]:
    """Return each marker's id and whether it says helpful, repeats included."""
    return [(ref.lower(), word.lower() == "helpful") for word, ref in _MARKER.findall(text)]
