"""Checks the approvals that only the user may give in Codex. It never writes them."""

import hashlib
import json
import os
import re
import shlex
from pathlib import Path

from aisquare_site.agents.adapters.base import Target
from aisquare_site.agents.adapters.config.hooktable import WINDOWS_KEY, HookTable, InstalledHook
from aisquare_site.agents.adapters.editors.tomlfile import TomlFile
from aisquare_site.agents.adapters.payloads import items
from memory.core import caller, paths

APPROVED, UNAPPROVED, DISABLED = "approved", "unapproved", "disabled"
DEFAULT_TIMEOUT_S = 600


def missing(table: HookTable, target: Target, user_folder: Path) -> list[str]:
    """Return an instruction for each approval that is missing."""
    user = TomlFile.load(user_folder / "config.toml")
    layers = [TomlFile.load(target.folder / "config.toml"), user] if target.project else [user]
    found = _hooks(table, user, layers) + _sandbox(user, layers)
    if target.project and not _trusts(user, target.project):
        found.insert(
            0, f"Start `codex` in {target.project} and trust the folder, or it reads none of this."
        )
    return found


def _hooks(table: HookTable, user: TomlFile, layers: list[TomlFile]) -> list[str]:
    if any(_setting(layers, "features", name) is False for name in ("hooks", "codex_hooks")):
        return ["Hooks are turned off in Codex. Run `codex features enable hooks`."]
    states = [_state(hook, table.file.path, user) for hook in table.ours()]
    found = []
    if number := states.count(UNAPPROVED):
        found.append(
            f"Codex skips {number} of our {len(states)} hooks until you approve them. "
            "Start `codex` and accept its review of hooks, or type /hooks."
        )
    if number := states.count(DISABLED):
        found.append(f"{number} of our hooks are turned off in Codex. Turn them on with /hooks.")
    return found


def _state(hook: InstalledHook, file: Path, user: TomlFile) -> str:
    """Return whether the user has approved a hook.

    An approval holds for one position in one file, and only while the entry is unchanged.
    """
    event = re.sub(r"(?<=.)(?=[A-Z])", "_", hook.event).lower()
    for spelling in (file, file.parent.resolve() / file.name):
        keys = ["hooks", "state", f"{spelling}:{event}:{hook.keys[2]}:{hook.keys[4]}"]
        if user.lookup([*keys, "enabled"]) is False:
            return DISABLED
        if user.lookup([*keys, "trusted_hash"]) == _fingerprint(event, hook):
            return APPROVED
    return UNAPPROVED


def _fingerprint(event: str, hook: InstalledHook) -> str:
    """Hash the entry as Codex does: with its defaults filled in, as JSON with sorted keys."""
    entry = {"async": False, "timeout": DEFAULT_TIMEOUT_S, **hook.entry, "command": hook.line}
    entry.pop(WINDOWS_KEY, None)
    identity = {"event_name": event, "hooks": [entry]}
    identity |= {"matcher": hook.matcher} if hook.matcher else {}
    spelled = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(spelled.encode(errors='replace')).hexdigest()}"


def _sandbox(user: TomlFile, layers: list[TomlFile]) -> list[str]:
    home = paths.home()
    roots = items(_setting(layers, "sandbox_workspace_write", "writable_roots"))
    if _setting(layers, "sandbox_mode") == "danger-full-access" or any(
        isinstance(root, str)
        and (os.path.isabs(root) or root[:1] == "~")
        and _is_within(home, root)
        for root in roots
    ):
        return []
    return [
        f"Codex's sandbox keeps `aisquare` commands out of {home}; hooks and MCP tools work. "
        f"To let them in, put `writable_roots = [{json.dumps(str(home), ensure_ascii=False)}]` "
        f"under [sandbox_workspace_write] in {user.path}, "
        f"or start `codex --add-dir {shlex.quote(str(home))}`."
    ]


def _trusts(user: TomlFile, project: Path) -> bool:
    return _setting([user], "projects", str(project), "trust_level") == "trusted"


def _is_within(folder: Path, root: str) -> bool:
    return "\0" not in root and folder.resolve().is_relative_to(
        caller.current().path(root).resolve()
    )


def _setting(layers: list[TomlFile], *keys: str) -> object:
    return next((value for file in layers if (value := file.lookup(keys)) is not None), None)
