"""Lists and grants what `agents connect --allow` lets an agent use without asking.

None of these commands and tools changes a setting, erases anything, or reads or writes a user's
file. The client could not apply its own rules about files to one that did. These commands are
also those that `agents.relay` runs outside a sandbox.
"""

import os
from typing import TYPE_CHECKING, Any

from memory.core import caller

if TYPE_CHECKING:
    from aisquare_site.agents.adapters.editors.changes import FileChanges
    from aisquare_site.agents.adapters.editors.jsonfile import JsonFile

COMMANDS = (
    *("task", "note", "board", "team status", "team log", "team show", "team focus"),
    "team role",
    *("remember", "recall", "context add", "context list", "context search", "context show"),
    *(
        "context history",
        "context preview",
        "context handoff",
        "learn read",
        "log",
        "why",
        "status",
    ),
    "context summary",
    *("rule add", "rule list", "rule show", "rule remove", "rule conflicts", "policy list"),
    *("context remove", "rule edit"),
    *("advise", "outcome", "quickstart", "rule feedback"),
    *("skill list", "skill show", "skills"),
    *("wiki show", "wiki get", "wiki list", "wiki search", "wiki backlinks"),
    *("wiki related", "wiki path", "wiki graph", "wiki lint"),
)
MCP_TOOLS = (
    *("briefing", "team_board", "team_log", "task_add", "task_next", "task_show", "task_update"),
    *("note_add", "recall", "entry_search", "entry_get", "entry_list", "entry_create"),
    *("entry_delete", "advise", "outcome"),
    *("skill", "wiki_find", "wiki_read", "wiki_lint"),
)
RULES = [f"Bash(aisquare {command}:*)" for command in COMMANDS]
POWERSHELL_RULES = [f"PowerShell(aisquare {command}:*)" for command in COMMANDS]
KEYS = ["permissions", "allow"]


def grant(changes: "FileChanges", file: "JsonFile", rules: list[str] | None = None) -> None:
    """Add the rules to Claude Code's allow list, and note which ones we added."""
    for rule in _wanted() if rules is None else rules:
        if rule not in _allowed(file):
            changes.append(file, KEYS, rule)
            changes.memo.setdefault("granted", []).append(rule)


def renew(changes: "FileChanges", file: "JsonFile") -> None:
    """Grant the rules that are new in this version. One that the user deleted stays deleted."""
    granted = changes.memo.get("granted", [])
    if any(rule in granted for rule in _allowed(file)):
        grant(changes, file, [rule for rule in _wanted() if rule not in granted])


def withdraw(changes: "FileChanges", file: "JsonFile") -> None:
    """Take back what an earlier version granted, and this one does not."""
    known = {*RULES, *POWERSHELL_RULES}
    _take(changes, file, [rule for rule in changes.memo.get("granted", []) if rule not in known])


def revoke(changes: "FileChanges", file: "JsonFile") -> None:
    """Remove the rules that `grant` added, and keep those that the user already had."""
    _take(changes, file, changes.memo.get("granted", []))


def _wanted() -> list[str]:
    """Return the rules for Bash, and those for the PowerShell tool where Claude Code has it."""
    is_on = caller.current().env.get("CLAUDE_CODE_USE_POWERSHELL_TOOL") == "1"
    return RULES + POWERSHELL_RULES * (is_on or os.name == "nt")


def _take(changes: "FileChanges", file: "JsonFile", rules: list[str]) -> None:
    for position, rule in reversed(list(enumerate(_allowed(file)))):
        if rule in rules:
            changes.take(file, [*KEYS, position])
    if rules:
        changes.memo["granted"] = [rule for rule in changes.memo["granted"] if rule not in rules]


def _allowed(file: "JsonFile") -> list[Any]:
    section = file.data.get("permissions")
    rules = section.get("allow") if isinstance(section, dict) else None
    return rules if isinstance(rules, list) else []
