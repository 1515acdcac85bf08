"""Checks the trust and hook settings that only the user may change in Gemini CLI."""

import os
from pathlib import Path

from aisquare_site.agents.adapters.config.hooktable import HookTable
from aisquare_site.agents.adapters.editors.jsonfile import JsonFile
from aisquare_site.agents.adapters.payloads import items
from memory.core import caller

TRUSTING = ("TRUST_FOLDER", "TRUST_PARENT")


def missing(table: HookTable, user: JsonFile) -> list[str]:
    """Return an instruction for each setting that keeps our hooks from running."""
    found = []
    folder = caller.current().folder().resolve()
    if not _is_trusted(folder, user):
        found.append(
            f"Gemini CLI runs no hook in a folder that you have not trusted, such as {folder}. "
            "Start `gemini` there and choose to trust it, or type /permissions trust."
        )
    for file in (table.file, user):
        turned_off = items(file.lookup(["hooksConfig", "disabled"]))
        if file.lookup(["hooksConfig", "enabled"]) is False:
            return [*found, f"Hooks are turned off. Remove hooksConfig.enabled from {file.path}."]
        if any(hook.entry.get("name") in turned_off for hook in table.ours()):
            return [*found, "Some of our hooks are turned off. Type /hooks enable NAME for each."]
    return found


def _is_trusted(folder: Path, user: JsonFile) -> bool:
    """Return whether the client trusts the folder. The longest rule that covers it decides."""
    who = caller.current()
    if (forced := who.env.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return forced == "true"
    if user.lookup(["security", "folderTrust", "enabled"]) is False:
        return True
    named = who.env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    path = who.path(named) if named else user.path.with_name("trustedFolders.json")
    rules = JsonFile.load(path, comments=True).data
    covering = [rule for rule, level in rules.items() if _covers(rule, level, folder)]
    return bool(covering) and rules[max(covering, key=len)] in TRUSTING


def _covers(rule: str, level: object, folder: Path) -> bool:
    top = os.path.dirname(rule) if level == "TRUST_PARENT" else rule
    return "\0" not in top and folder.is_relative_to(os.path.realpath(top))
