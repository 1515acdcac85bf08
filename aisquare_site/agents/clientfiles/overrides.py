"""Detects settings that change which instruction files a client loads.

Such a client is assumed to load none, since sending an entry twice is the smaller harm. So finding
the setting's name is enough, and no hook has to parse a settings file.
"""

import os
from contextlib import suppress
from typing import NamedTuple

from memory.core import caller, limits


class OverrideSettings(NamedTuple):
    folder: str
    # Names another folder in the place of the one in the user's home.
    variable: str
    files: tuple[str, ...]
    keys: tuple[bytes, ...]


SETTINGS = {
    "claude-code": OverrideSettings(
        ".claude",
        "CLAUDE_CONFIG_DIR",
        ("settings.json", "settings.local.json"),
        (b'"claudeMdExcludes"',),
    ),
    "codex": OverrideSettings(
        ".codex", "CODEX_HOME", ("config.toml",), (b"project_doc_max_bytes",)
    ),
    "gemini": OverrideSettings(
        ".gemini",
        "GEMINI_CLI_HOME",
        ("settings.json", ".gemini/settings.json"),
        (b'"fileName"', b'"contextFileName"'),
    ),
}


def are_set(agent: str, top: str) -> bool:
    """Return whether the user's or the project's settings mention such a setting."""
    if not (settings := SETTINGS.get(agent)):
        return False
    who = caller.current()
    if agent == "claude-code" and who.switch("CLAUDE_CODE_DISABLE_CLAUDE_MDS", False):
        return True
    own = who.env.get(settings.variable) or f"{who.user_home()}/{settings.folder}"
    files = (f"{at}/{name}" for at in (own, f"{top}/{settings.folder}") for name in settings.files)
    return any(key in said for said in map(_read, files) for key in settings.keys)


def _read(file: str) -> bytes:
    # Opening a pipe would hang.
    if os.path.isfile(file):
        with suppress(OSError), open(file, "rb") as opened:
            return opened.read(limits.CONFIG_BYTES)
    return b""
