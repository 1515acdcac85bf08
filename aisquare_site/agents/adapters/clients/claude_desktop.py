"""The adapter for Claude Desktop."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aisquare_site.agents.adapters import payloads
from aisquare_site.agents.adapters.base import Abilities, Agent, ConnectionStatus, Target
from aisquare_site.agents.adapters.config import commandlines, mcpentry
from aisquare_site.agents.adapters.editors import jsonfile
from memory.core import caller

if TYPE_CHECKING:
    from aisquare_site.agents.adapters.editors.changes import FileChanges

PROJECT_VARIABLE = "AISQUARE_PROJECT"
WSL = "wsl.exe"


class ClaudeDesktopAgent(Agent):
    """Registers only the MCP server, since this client has no hooks."""

    name = executable = "claude-desktop"
    title = "Claude Desktop"
    folder_name = "Claude"
    abilities = Abilities(mcp=True)

    def config_dir(self, named: str | None = None) -> Path:
        return super().config_dir(named) if named else usual_folder(sys.platform)

    def files(self, target: Target) -> list[Path]:
        return [target.folder / "claude_desktop_config.json"]

    def connect(self, target: Target, changes: FileChanges) -> None:
        file = changes.json(self.files(target)[0])
        mcpentry.register(changes, file, "mcpServers", self._entry(target))
        changes.notes.append("Quit it and start it again, to load the MCP server.")
        if PROJECT_VARIABLE not in _registered(file.data).get("env", {}):
            changes.notes.append(
                "It starts in no project. To give it one: "
                f"{PROJECT_VARIABLE}=NAME aisquare agents connect {self.name}"
            )

    def disconnect(self, target: Target, changes: FileChanges) -> None:
        mcpentry.unregister(changes, changes.json(self.files(target)[0]), "mcpServers")

    def status(self, target: Target) -> ConnectionStatus:
        file = jsonfile.JsonFile.load(self.files(target)[0])
        if not mcpentry.is_registered(file, "mcpServers"):
            return ConnectionStatus()
        program = payloads.string(_registered(file.data), "command")
        problems = [] if program == WSL else commandlines.program_problems(program)
        return ConnectionStatus(
            True, [line.replace("the hooks run", "the server is") for line in problems]
        )

    def _entry(self, target: Target) -> dict[str, Any]:
        entry, env = mcpentry.usual(self.name, target), caller.current().env
        if project := env.get(PROJECT_VARIABLE):
            entry["env"][PROJECT_VARIABLE] = project
        if (distribution := env.get("WSL_DISTRO_NAME")) and "AppData" in target.folder.parts:
            entry["args"] = ["-d", distribution, "--exec", entry["command"], *entry["args"]]
            entry["command"] = WSL
            # Windows passes on only the variables that this names.
            entry["env"]["WSLENV"] = f"{mcpentry.CLIENT_VARIABLE}:{PROJECT_VARIABLE}"
        return entry


def usual_folder(platform: str) -> Path:
    who = caller.current()
    home = who.user_home()
    if platform == "darwin":
        return home / "Library/Application Support/Claude"
    if platform != "win32":
        return (payloads.path(who.env.get("XDG_CONFIG_HOME", "")) or home / ".config") / "Claude"
    # The packaged app reads a private copy of AppData.
    local = Path(who.env.get("LOCALAPPDATA") or home / "AppData/Local")
    packaged = sorted(local.glob("Packages/Claude_*/LocalCache/Roaming/Claude"))
    return (*packaged, Path(who.env.get("APPDATA") or home / "AppData/Roaming") / "Claude")[0]


def _registered(settings: dict[str, Any]) -> dict[str, Any]:
    entry = settings["mcpServers"][mcpentry.NAME]
    return entry if isinstance(entry, dict) and isinstance(entry.get("env"), dict) else {}
