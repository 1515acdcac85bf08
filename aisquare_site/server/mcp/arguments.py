"""Fits the arguments that models send to a tool's signature.

A model fills an optional argument with null, writes a list as `"a,b"` or the other way round, and
gives a number where digits are text. Each has one meaning, so none is refused.
"""

import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from memory.core import frames
from memory.core.errors import AisquareError

# Text parameters that hold several values, with commas between.
COMMA_SEPARATED = ("needs", "ids")
# Parameters that cannot be emptied, so an empty value means "no change".
NEVER_EMPTY = ("text", "kind", "status", "revision")


def fitted(tool: Callable[..., str], sent: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments converted to the tool's types.

    An unknown argument is refused, since the SDK would drop it and the agent would think that it
    applied.
    """
    parameters, arguments = inspect.signature(tool).parameters, {}
    for name, value in sent.items():
        if name in parameters and not _is_left_out(parameters[name], value):
            arguments[name] = _converted(parameters[name], value)
        elif name not in parameters and value is not None:
            message = (
                f"{tool.__name__} has no parameter {frames.inline(name, 50)!r}. "
                f"It takes {', '.join(parameters) or 'none'}."
            )
            raise AisquareError("invalid_value", message)
    return arguments


def explain(error: ValidationError) -> AisquareError:
    faults = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}." for one in error.errors())
    return AisquareError("invalid_value", f"{' '.join(faults)} Correct it and call again.")


def _is_left_out(parameter: inspect.Parameter, value: Any) -> bool:
    if parameter.default is parameter.empty:
        return False
    if parameter.name in NEVER_EMPTY and not value:
        return True
    is_blank = value in ("", "null") and not _takes(parameter, str, list[str])
    return value is None or is_blank


def _converted(parameter: inspect.Parameter, value: Any) -> Any:
    if _takes(parameter, list[str]):
        return _listed(value)
    if not _takes(parameter, str):
        return value
    if parameter.name in COMMA_SEPARATED and isinstance(items := _listed(value), list):
        return ",".join(map(str, items))
    if isinstance(value, list) and len(value) < 2:
        value = value[0] if value else ""
    return _digits_as_text(value)


def _listed(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("[", "null")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value := _digits_as_text(value), str):
        return [item for part in value.split(",") if (item := part.strip())]
    if isinstance(value, list):
        return [_digits_as_text(item) for item in value if item is not None]
    return value


def _digits_as_text(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, int | float) else value


def _takes(parameter: inspect.Parameter, *kinds: Any) -> bool:
    return any(parameter.annotation in (kind, kind | None) for kind in kinds)
