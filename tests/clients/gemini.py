"""The real Gemini CLI, at the version that package.json pins."""

from aisquare_site.agents.adapters.editors.jsonfile import JsonFile
from tests.clients import gemini_wire, headless, installing, model
from tests.clients.script import Step, tool

ENV = {
    "GOOGLE_GEMINI_BASE_URL": model.URL,
    "GEMINI_API_KEY": "not-a-real-key",
    "GEMINI_MODEL": "gemini-2.5-pro",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
}


def run_gemini(world, prompt, script, env=None, args=("--yolo",)):
    installing.require("Gemini CLI")
    settings = JsonFile.load(world.home / ".gemini/settings.json", comments=True)
    settings.set(["security", "auth", "selectedType"], "gemini-api-key")
    settings.set(["privacy", "usageStatisticsEnabled"], False)
    settings.save()
    command = [str(installing.find("@google/gemini-cli", "gemini")), *args, "-p", prompt]
    return headless.run(world, command, ENV | (env or {}), gemini_wire, script)


def shell(command: str, **options) -> Step:
    return tool("run_shell_command", {"command": command, **options})
