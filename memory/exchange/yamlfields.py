"""Reads and writes a mapping with PyYAML, within limits on aliases and depth."""

import json
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from memory.core import limits
from memory.core.errors import AisquareError

try:
    import yaml
except ImportError:
    # A fork in pure Python, installed where PyYAML has no wheel.
    import ruyaml as yaml  # type: ignore[no-redef]

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_TYPED_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# How PyYAML fails on a value that belies its tag, such as `!!bool maybe`.
_MISTYPED = (ValueError, TypeError, LookupError, AttributeError, OverflowError)
_TOO_DEEP = (
    f"The front matter is nested more than {limits.FRONT_MATTER_DEPTH} levels deep. "
    "Move the rest into the body."
)


def read(block: str) -> dict[str, Any] | None:
    """Read a mapping, with every scalar as a string. Anything else, or an alias, gives None."""
    depth = 0
    # Each level takes one of these marks, so most blocks need only one pass.
    is_plain = "*" not in block and sum(map(block.count, "[{:?-")) <= limits.FRONT_MATTER_DEPTH
    try:
        for event in () if is_plain else yaml.parse(block, _LOADER):
            # An alias can make a small file huge; here a `*` is nearly always a glob.
            if isinstance(event, yaml.AliasEvent):
                return None
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.FRONT_MATTER_DEPTH:
                raise AisquareError("invalid_file", _TOO_DEEP)
        loaded = yaml.load(block, _LOADER)
    except (yaml.YAMLError, UnicodeError):
        return None
    return loaded if isinstance(loaded, dict) else None


def read_typed(block: str) -> dict[str, Any] | None:
    """Read a mapping with those of YAML's types that JSON has."""
    with suppress(yaml.YAMLError, *_MISTYPED):
        if read(block) is not None:
            loaded = json.dumps(yaml.load(block, _TYPED_LOADER), default=str, allow_nan=False)
            return dict(json.loads(loaded))
    return None


def written(fields: Mapping[str, Any]) -> str:
    if not fields:
        return ""
    return yaml.dump(
        dict(fields),
        Dumper=_Dumper,
        default_flow_style=False,
        allow_unicode=True,
        width=sys.maxsize,
    )


# Not libyaml's dumper, which writes an emoji as an escape.
class _Dumper(yaml.SafeDumper):
    def represent_mapping(self, tag: str, mapping: Any, flow_style: Any = None) -> Any:
        """Keep the order of the keys, which the dumper would sort."""
        return super().represent_mapping(tag, list(mapping.items()), flow_style)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def choose_scalar_style(self) -> str:
        """Put text with line breaks in double quotes, which alone keep them all on one line."""
        style = super().choose_scalar_style()
        return '"' if self.analysis and self.analysis.multiline else style


# ruyaml would leave these unquoted, and PyYAML reads them as true and false.
_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:bool", re.compile(r"(?:[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$"), "YyNnOo"
)
