"""Reads loosely typed fields of a hook's payload, and finds the client process that sent it."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from aisquare_site.agents.adapters import payloads
from memory.core import caller
from memory.core.system import processes

SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "fish")


def fields(value: Any) -> dict[str, Any]:
    """An object, also one that was sent as a string of JSON."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def succeeded(exit_code: Any) -> bool | None:
    return exit_code == 0 if type(exit_code) is int else None


def workspace(roots: Any) -> Path:
    """With no folder open it is the home, and not the settings folder in which hooks run."""
    usable = (payloads.path(root) for root in items(roots) if isinstance(root, str))
    return next(filter(None, usable), caller.current().user_home())


def client_process(executable: str) -> processes.ProcessInfo | None:
    """Return the client process that ran this hook, looking past any shells.

    Return None for a wrapper program, since its exit does not mean that the session has ended.
    """
    for process in caller.current().ancestors():
        names = [os.path.basename(word) for word in process.words]
        if names and names[0].lstrip("-") not in SHELLS:
            return process if any(name.startswith(executable) for name in names) else None
    return None


def was_given(executable: str, *arguments: str) -> bool:
    """Return whether the client that ran this hook was started with one of these arguments."""
    client = client_process(executable)
    return bool(client and any(word.partition("=")[0] in arguments for word in client.words))


def client_pid(executable: str) -> int | None:
    client = client_process(executable)
    return client.pid if client else None
