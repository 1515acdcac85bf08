"""Joins an entry's title and its `is_warning` flag, for display and for files and sync.

A heading is what readers see: the title, after a label if the entry is a warning. Nothing is ever
decided from it.

Exported files and sync records hold a packed title, which is the heading made unambiguous. Earlier
releases know a warning only by its label, and would serve it as a good rule if the flag travelled
apart. So a rule's own title that happens to start with the label is packed behind a backslash.
"""

import re
from collections.abc import Mapping
from typing import Any

from memory.core import limits

LABEL = "AVOID, following this did harm"

_LABELLED = re.compile(rf"(\\*){LABEL}(?:: |$)")


def heading(title: str, is_warning: bool) -> str:
    """Return the title as it is shown."""
    return ": ".join(filter(None, [LABEL, title]))[: limits.TITLE_CHARS] if is_warning else title


def without_label(shown: str) -> str:
    """Return the title within a warning's heading."""
    found = _LABELLED.match(shown)
    return shown[found.end() :] if found and not found[1] else shown


def pack(kind: str, title: str, is_warning: bool) -> str:
    """Return the one string from which `unpack` gets the title and the flag back."""
    if kind == "rule" and not is_warning and _LABELLED.match(title):
        return f"\\{title}"[: limits.TITLE_CHARS]
    return heading(title, is_warning)


def unpack(kind: str, packed: str) -> tuple[str, bool]:
    """Return the title, and whether the entry is a warning. Only a rule can be one."""
    if kind != "rule" or not (found := _LABELLED.match(packed)):
        return packed, False
    return (packed[1:], False) if found[1] else (packed[found.end() :], True)


def pack_attributes(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Return a revision's attributes with the flag packed into the title."""
    packed = dict(attributes)
    is_warning = bool(packed.pop("is_warning", False))
    if isinstance(title := packed.get("title"), str):
        packed["title"] = pack(packed.get("kind", ""), title, is_warning)
    return packed


def unpack_attributes(packed: Mapping[str, Any]) -> dict[str, Any]:
    """Reverse `pack_attributes`. A revision has the key `is_warning` only if that is true."""
    attributes, is_warning = dict(packed), False
    if isinstance(title := packed.get("title"), str):
        attributes["title"], is_warning = unpack(packed.get("kind", ""), title)
    return attributes | {"is_warning": True} if is_warning else attributes
