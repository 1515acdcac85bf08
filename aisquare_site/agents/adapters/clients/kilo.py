"""The adapter for Kilo."""

from __future__ import annotations

from typing import TYPE_CHECKING

from aisquare_site.agents.adapters.base import Target
from aisquare_site.agents.adapters.clients.opencode import MARK, OpencodeAgent

if TYPE_CHECKING:
    from aisquare_site.agents.adapters.editors.changes import FileChanges

# If Kilo finds settings but not this file, it takes them for an old user's, and adds a permission
# to run every command unasked. Our settings must not bring that about.
MIGRATED = ".bash-permission-migrated"


class KiloAgent(OpencodeAgent):
    """A fork of opencode, which takes the same plugin."""

    name = executable = folder_name = "kilo"
    title = "Kilo"
    folder_variable = "KILO_CONFIG_DIR"
    project_folder_name = ".kilo"
    plugins_name = "plugin"
    settings_names = ("kilo.jsonc", "kilo.json", "opencode.jsonc", "opencode.json")

    def connect(self, target: Target, changes: FileChanges) -> None:
        marker = target.folder / MIGRATED
        if not (target.project or marker.exists() or self._has_settings(target, changes)):
            changes.own(marker, f"{MARK}\n", MARK)
        super().connect(target, changes)

    def disconnect(self, target: Target, changes: FileChanges) -> None:
        super().disconnect(target, changes)
        if not self._has_settings(target, changes):
            changes.disown(target.folder / MIGRATED, MARK)

    def _has_settings(self, target: Target, changes: FileChanges) -> bool:
        files = (changes.json(path, comments=True) for path in self._settings(target))
        return any(file.data.keys() - {"$schema"} for file in files)
