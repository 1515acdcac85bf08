"""The base adapter for Cursor and Copilot, whose settings have a flat list of hooks for each event.

Both also run the hooks that they find in Claude Code's settings.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from aisquare_site.agents.adapters.base import EVERY_ABILITY, Target
from aisquare_site.agents.adapters.clients.tabled import HookTableAgent
from aisquare_site.agents.adapters.config import mcpentry

if TYPE_CHECKING:
    from aisquare_site.agents.adapters.editors.changes import FileChanges


class FlatHooksAgent(HookTableAgent):
    """A client with a flat list of hooks, and a separate file of MCP servers.

    Before a tool call, a subclass answers "deny" or nothing. It never answers "allow", which
    would bypass the user's own permissions.
    """

    abilities = EVERY_ABILITY._replace(idle_waking=False)
    has_groups = False
    must_never_fail = True

    def mcp_file(self, target: Target) -> Path:
        return target.folder / "mcp.json"

    def mcp_entry(self, target: Target) -> dict[str, Any]:
        return {"type": "stdio", **mcpentry.usual(self.name, target)}

    def files(self, target: Target) -> list[Path]:
        return [*super().files(target), self.mcp_file(target)]

    def connect(self, target: Target, changes: FileChanges) -> None:
        changes.need(self.table(target, changes).file, "version", 1)
        super().connect(target, changes)
        servers = changes.json(self.mcp_file(target), comments=self.allows_comments)
        mcpentry.register(changes, servers, "mcpServers", self.mcp_entry(target))

    def disconnect(self, target: Target, changes: FileChanges) -> None:
        super().disconnect(target, changes)
        changes.release(self.table(target, changes).file, "version")
        servers = changes.json(self.mcp_file(target), comments=self.allows_comments)
        mcpentry.unregister(changes, servers, "mcpServers")
