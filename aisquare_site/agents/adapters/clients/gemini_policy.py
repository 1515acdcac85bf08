"""Builds the policy file with which `--allow` lets Gemini CLI run our commands and tools unasked.

The client ranks any rule in the user's folder above its own and its extensions'. So our rules leave
out plan mode, and whatever an extension denies or asks about.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from aisquare_site.agents.adapters.config import mcpentry, permissions
from memory.core import limits, textfiles
from memory.core.errors import AisquareError

MARK = "Written by `aisquare agents connect --allow`"
MODES = ["default", "autoEdit", "yolo"]
SHELL_TOOL = "run_shell_command"
TOOL_PREFIX = f"mcp_{mcpentry.NAME}_"

PolicyRule = dict[str, Any]


def path(folder: Path) -> Path:
    return folder / "policies" / "aisquare.toml"


def text(folder: Path) -> str:
    """Return the file's text. Its priority is the second lowest, so the user's own rules win."""
    commands, tools = _allowed(folder)
    rules = []
    if commands:
        rules.append(f'toolName = "{SHELL_TOOL}"\ncommandPrefix = {json.dumps(commands)}')
    if tools:
        rules.append(f"toolName = {json.dumps(tools)}")
    verdict = f'modes = {json.dumps(MODES)}\ndecision = "allow"\npriority = 1'
    return f"# {MARK}.\n" + "".join(f"\n[[rule]]\n{rule}\n{verdict}\n" for rule in rules)


def stored(folder: Path) -> bytes:
    """Return the file's content, or nothing if it is missing or not ours."""
    found = path(folder).read_bytes() if path(folder).is_file() else b""
    return found if MARK.encode() in found else b""


def is_too_wide(folder: Path) -> bool:
    """Return whether the stored file applies in plan mode or overrides an extension's rule.

    A rule that names no modes applies in all of them.
    """
    if b"[[rule]]" not in (written := stored(folder)):
        return False
    granted = set(re.findall(rf'"((?:aisquare |{TOOL_PREFIX})[\w ]+)"'.encode(), written))
    commands, tools = _allowed(folder)
    return b"\nmodes = " not in written or not granted <= set(map(str.encode, commands + tools))


def _allowed(folder: Path) -> tuple[list[str], list[str]]:
    """Return our commands and MCP tools that no extension restricts."""
    rules = [rule for rule in _extension_rules(folder) if rule.get("decision") != "allow"]
    commands = (f"aisquare {command}" for command in permissions.COMMANDS)
    tools = (TOOL_PREFIX + tool for tool in permissions.MCP_TOOLS)
    return (
        [one for one in commands if not any(_covers_command(rule, one) for rule in rules)],
        [one for one in tools if not any(_covers_tool(rule, one) for rule in rules)],
    )


def _extension_rules(folder: Path) -> Iterator[PolicyRule]:
    """Yield the extensions' policy rules. Like the client, skip a file that cannot be read."""
    # Every hook loads this module, and few need the TOML parser.
    from memory.core.parsers import tomltext

    for extension in folder.glob("extensions/*/"):
        for file in _content_of(extension).glob("policies/*.toml"):
            with suppress(AisquareError, OSError, ValueError):
                rules = tomltext.parse(_read(file)).get("rule")
                yield from (rule for rule in _listed(rules) if isinstance(rule, dict))


def _content_of(extension: Path) -> Path:
    """Return the folder with an extension's files, which is elsewhere if it was linked."""
    with suppress(AisquareError, OSError, ValueError, KeyError, TypeError, RecursionError):
        installed = json.loads(_read(extension / ".gemini-extension-install.json"))
        if installed["type"] == "link":
            return Path(installed["source"])
    return extension


def _covers_command(rule: PolicyRule, command: str) -> bool:
    if rule.get("mcpName") or not {SHELL_TOOL, "*"} & set(_strings(rule, "toolName", "*")):
        return False
    if prefixes := _strings(rule, "commandPrefix"):
        return any(command.startswith(one) or one.startswith(command) for one in prefixes)
    # The client matches the first from the start of the command, and the second anywhere.
    patterns = [f'"command":"(?:{one})' for one in _strings(rule, "commandRegex")]
    patterns += _strings(rule, "argsPattern")
    arguments = f'{{\0"command":"{command} x"\0}}'
    try:
        return not patterns or any(
            "aisquare" in one or re.search(one, arguments) for one in patterns
        )
    except re.error:
        return True


def _covers_tool(rule: PolicyRule, tool: str) -> bool:
    if "commandPrefix" in rule or "commandRegex" in rule:
        return False
    names = {tool, "*", "mcp_*", f"{TOOL_PREFIX}*"}
    if server := rule.get("mcpName"):
        if server not in (mcpentry.NAME, "*"):
            return False
        names.add(tool.removeprefix(TOOL_PREFIX))
    return not names.isdisjoint(_strings(rule, "toolName", "*"))


def _strings(rule: PolicyRule, key: str, default: str | None = None) -> list[str]:
    return [one for one in _listed(rule.get(key, default)) if isinstance(one, str)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _read(file: Path) -> str:
    return textfiles.read_lossy(file, limits.INSTRUCTION_BYTES)
