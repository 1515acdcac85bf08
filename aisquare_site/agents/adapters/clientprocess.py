"""Finds the process of the client that ran this hook."""

import os

from memory.core import caller
from memory.core.system import processes

SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "fish", "pwsh", "powershell", "cmd")


def client_process(executable: str) -> processes.ProcessInfo | None:
    """Return the client process that ran this hook, looking past any shells.

    Return None for a wrapper program, since its exit does not mean that the session has ended.
    """
    for process in caller.current().ancestors():
        names = [os.path.basename(word).lower().removesuffix(".exe") for word in process.words]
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
