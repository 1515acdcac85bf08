"""Reads and writes a page's properties: the front matter fields that aisquare does not own."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from memory.core import intake
from memory.core.errors import AisquareError
from memory.exchange import frontmatter
from memory.wiki.models import PageType

# An export writes these from the page itself, so what front matter says of them may be out of date.
OURS = frozenset(["title", "tags", "aliases", "links", "tracks", "uri", "pool", "slug"])
# Where a vault uses one of our fields for something else, ours goes beside it with this prefix.
PREFIX = "wiki-"
# braincontext's export keeps the properties under this field.
NESTED = "props"

_KEY = re.compile(r"\w[\w ./-]{0,99}")


def read(front_matter: str) -> dict[str, Any]:
    """Return the properties in a page's front matter."""
    fields = frontmatter.typed(front_matter)
    nested = {}
    if isinstance(fields.get(NESTED), dict):
        nested = fields.pop(NESTED)
    return {key: value for key, value in (nested | fields).items() if not _is_ours(key, value)}


def written(front_matter: str, changes: Mapping[str, Any]) -> str:
    """Return the front matter with `changes` applied.

    None removes a property, and all other lines stay as they are.
    """
    for key, value in changes.items():
        if not _KEY.fullmatch(key):
            message = f"{key[:50]!r} cannot name a property. Use up to 100 letters, digits or - _."
            raise AisquareError("invalid_value", message)
        if key.lower() == NESTED or _is_ours(key, value):
            message = f"{key!r} is not a property. Use another name, or a flag of `wiki edit`."
            raise AisquareError("invalid_value", message)
    kept = {key: _taken_in(value) for key, value in changes.items() if value is not None}
    nested, changed = frontmatter.typed(front_matter).get(NESTED), set(map(str.lower, changes))
    if isinstance(nested, dict) and changed & set(map(str.lower, nested)):
        kept[NESTED] = {key: value for key, value in nested.items() if key.lower() not in changed}
    if not (kept or front_matter):
        return ""
    return frontmatter.with_fields(front_matter, kept, without=changes)


def value_of(typed: str) -> Any:
    """Return a typed value as JSON if it would be written back the same, else as text.

    So 3 is a number, and 1.10 is text.
    """
    with suppress(ValueError, RecursionError):
        value = json.loads(typed)
        again = json.dumps(value, allow_nan=False)
        is_plain = not isinstance(value, list | dict) and again == typed
        if is_plain or isinstance(value, str) or _is_a_flat_list(value):
            return value
    return typed


def from_pairs(pairs: Iterable[str]) -> dict[str, Any]:
    """Return the properties that `KEY=VALUE` arguments give."""
    found = {}
    for key, sign, typed in (pair.partition("=") for pair in pairs):
        if not sign:
            raise AisquareError("invalid_value", f"{key[:50]!r} has no value. Write KEY=VALUE.")
        found[key.strip()] = value_of(typed)
    return found


def _taken_in(value: Any) -> Any:
    """Redact a value before YAML escapes it, since escaping could hide a secret."""
    if isinstance(value, list):
        return list(map(_taken_in, value))
    return intake.prose(value, "property") if isinstance(value, str) else value


def _is_a_flat_list(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(one, list | dict) for one in value)


def _is_ours(key: str, value: Any) -> bool:
    """Return whether aisquare owns this field. A vault's own `type: meeting` is a property."""
    name = key.lower()
    if name == "type":
        return str(value).lower() in PageType.values
    return name.removeprefix(PREFIX) in OURS or name == f"{PREFIX}type"
