"""The adapter for Kilo."""

from aisquare_site.agents.adapters.clients.opencode import OpencodeAgent


class KiloAgent(OpencodeAgent):
    """A fork of opencode, which takes the same plugin."""

    name = executable = folder_name = "kilo"
    title = "Kilo"
    folder_variable = "KILO_CONFIG_DIR"
    project_folder_name = ".kilo"
    plugins_name = "plugin"
    settings_names = ("kilo.jsonc", "kilo.json", "opencode.jsonc", "opencode.json")
