"""Works out which files a tool call reads, for any client."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from aisquare_site.agents.hooks.events import AROUND_TOOL, HookEvent
from aisquare_site.agents.hooks.feedback import arguments_of
from memory.core import limits
from memory.core.parsers import powershell

TOOL_KEYS = ("tool_name", "toolName", "tool")
READING_TOOLS = ("read", "read_file", "readfile", "view")
PATH_KEYS = ("file_path", "filePath", "absolute_path", "path", "target_file")
# Codex has no read tool, and runs these programs instead.
READING_PROGRAMS = ("cat", "sed", "head", "tail", "nl", "bat", "less")


def noted(event: HookEvent, payload: dict[str, Any]) -> HookEvent:
    """Return the event with the files that it reads."""
    if event.name not in AROUND_TOOL or event.files:
        return event
    tool = next((payload[key] for key in TOOL_KEYS if key in payload), "")
    if isinstance(tool, str) and tool.lower() in READING_TOOLS:
        tables = [given for given in arguments_of(payload) if isinstance(given, dict)]
        named = [given.get(key) for given in tables for key in PATH_KEYS]
    elif event.in_powershell or any(program in event.command for program in READING_PROGRAMS):
        parsed = powershell.parser(event.in_powershell)(event.command)
        commands = (one.words for one in parsed.commands)
        named = [
            w for words in commands if words and words[0] in READING_PROGRAMS for w in words[1:]
        ]
    else:
        return event
    usable = (name for name in named if isinstance(name, str) and len(name) <= limits.PATH_CHARS)
    paths = (os.path.join(event.folder or "", name) for name in usable)
    files = [Path(path) for path in paths if os.path.isabs(path) and os.path.isfile(path)]
    return replace(event, reads=tuple(files))
