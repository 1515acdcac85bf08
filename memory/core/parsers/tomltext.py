"""Parses TOML within limits, since `tomllib` is quadratic in the depth of a key."""

import re
import tomllib
from typing import Any

from memory.core import limits

_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = rf"(?m)(?:^|[{{,\[])[ \t]*+(?:{_PART}[ \t]*+\.[ \t]*+){{{limits.SETTINGS_DEPTH}}}"
_TOO_DEEP = f"values are nested over {limits.SETTINGS_DEPTH} deep"


def parse(source: str) -> dict[str, Any]:
    """Parse TOML, or raise `ValueError`. Its message ends with any position, as `tomllib`'s do."""
    if sum(map(source.count, ".,=[")) > limits.SETTINGS_VALUES:
        raise ValueError(f"there are over {limits.SETTINGS_VALUES:,} values")
    if source.count(".") >= limits.SETTINGS_DEPTH and (deep := re.search(_DEEP_KEY, source)):
        line = source.count("\n", 0, deep.start()) + 1
        raise ValueError(f"{_TOO_DEEP} (at line {line}, column 1)")
    try:
        document = tomllib.loads(source)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    level: list[Any] = [document]
    for _ in range(limits.SETTINGS_DEPTH):
        inside = (held.values() if isinstance(held, dict) else held for held in level)
        if not (level := [one for held in inside for one in held if isinstance(one, dict | list)]):
            return document
    raise ValueError(_TOO_DEEP)
