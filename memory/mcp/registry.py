"""The decorator that declares an MCP tool, and the list of the tools that were declared."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from memory import discovery
from memory.access.roles import Capability

Function = TypeVar("Function", bound=Callable[..., str])

# What a client is told of a tool's effects. With no hint, it assumes that data may be lost.
READS: Mapping[str, bool] = {"read_only_hint": True}
ADDS: Mapping[str, bool] = {"destructive_hint": False}
CHANGES: Mapping[str, bool] = {}


@dataclass(frozen=True)
class Tool:
    function: Callable[..., str]
    hints: Mapping[str, bool]
    # The capability that a caller needs on a team server.
    needs: str


_rewordings: dict[str, str] = {}


def tool(hints: Mapping[str, bool], needs: str = "") -> Callable[[Function], Function]:
    """Declare a function in an app's `tools.py` as a tool. One that writes must give `needs`.

    Its docstring and parameters are sent to every session, so keep them short.
    """
    if hints is not READS and not needs:
        raise TypeError("A tool that writes must say which capability it needs.")

    def declare(function: Function) -> Function:
        vars(function)["tool"] = Tool(function, hints, needs or Capability.READ)
        return function

    return declare


def installed() -> dict[str, Tool]:
    """Return the tools of all installed apps, by name."""
    members = (member for module in discovery.modules("tools") for member in vars(module).values())
    declared = (getattr(member, "tool", None) for member in members)
    return {one.function.__name__: one for one in declared if isinstance(one, Tool)}


def reword(replacements: Mapping[str, str]) -> None:
    """Register phrases to replace in errors, which name commands where a caller has tools."""
    _rewordings.update(replacements)


def reworded(message: str) -> str:
    for phrase, replacement in _rewordings.items():
        message = message.replace(phrase, replacement)
    return message
