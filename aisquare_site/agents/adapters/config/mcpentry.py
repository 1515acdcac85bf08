"""Adds our MCP server to a client's settings, and removes it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from aisquare_site.agents.adapters.base import Target
from aisquare_site.agents.adapters.config import commandlines

if TYPE_CHECKING:
    from aisquare_site.agents.adapters.editors.changes import FileChanges, SettingsFile

NAME = "aisquare"
CLIENT_VARIABLE = "AISQUARE_SERVE_CLIENT"


def command(target: Target) -> list[str]:
    return [*commandlines.program(target), "serve", "--stdio"]


def usual(agent: str, target: Target) -> dict[str, Any]:
    """Return the server's entry in the form that most clients take."""
    program, *args = command(target)
    return {"command": program, "args": args, "env": {CLIENT_VARIABLE: agent}}


def register(changes: FileChanges, file: SettingsFile, section: str, entry: dict[str, Any]) -> None:
    """Add or update our entry, keeping what the user added to it.

    If the user has their own server of the same name, keep that and warn.
    """
    if _entry(file, section) is None or is_registered(file, section):
        changes.put(file, [section, NAME], entry)
    else:
        changes.warnings.append(f"{file.path} has your own MCP server {NAME!r}, which was kept.")


def unregister(changes: FileChanges, file: SettingsFile, section: str) -> None:
    if is_registered(file, section):
        changes.take(file, [section, NAME])


def is_registered(file: SettingsFile, section: str) -> bool:
    """Return whether the server of our name is ours, which its environment variable shows."""
    entry = _entry(file, section)
    parts = entry.values() if isinstance(entry, dict) else ()
    return any(isinstance(part, dict) and CLIENT_VARIABLE in part for part in parts)


def _entry(file: SettingsFile, section: str) -> Any:
    servers = file.data.get(section)
    return servers.get(NAME) if isinstance(servers, dict) else None
