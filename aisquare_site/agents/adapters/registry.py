"""Lists the adapter of every client that we support."""

from aisquare_site.agents.adapters.base import Agent
from aisquare_site.agents.adapters.clients.antigravity import AntigravityAgent
from aisquare_site.agents.adapters.clients.claude_code import ClaudeCodeAgent
from aisquare_site.agents.adapters.clients.claude_desktop import ClaudeDesktopAgent
from aisquare_site.agents.adapters.clients.codex import CodexAgent
from aisquare_site.agents.adapters.clients.copilot import CopilotAgent
from aisquare_site.agents.adapters.clients.cursor import CursorAgent
from aisquare_site.agents.adapters.clients.gemini import GeminiAgent
from aisquare_site.agents.adapters.clients.git import GitAgent
from aisquare_site.agents.adapters.clients.kilo import KiloAgent
from aisquare_site.agents.adapters.clients.opencode import OpencodeAgent
from aisquare_site.agents.adapters.clients.shell import AiderAgent, ShellAgent
from aisquare_site.agents.adapters.clients.vscode import VSCodeAgent
from memory.core.errors import AisquareError

DEFAULT = ClaudeCodeAgent.name
AGENTS: dict[str, Agent] = {
    agent.name: agent
    for agent in (
        ClaudeCodeAgent(),
        CursorAgent(),
        CodexAgent(),
        GeminiAgent(),
        OpencodeAgent(),
        KiloAgent(),
        CopilotAgent(),
        AntigravityAgent(),
        ClaudeDesktopAgent(),
        AiderAgent(),
        ShellAgent(),
        GitAgent(),
    )
}
# By agent, the clients that also run its hooks, in the order in which to ask who sent an event.
_VSCODE = VSCodeAgent()
BORROWERS: dict[str, tuple[Agent, ...]] = {
    DEFAULT: (AGENTS["cursor"], _VSCODE, AGENTS["copilot"]),
    "copilot": (_VSCODE,),
}


def get(name: str) -> Agent:
    if name not in AGENTS:
        message = f"There is no agent {name!r}. Use one of {', '.join(AGENTS)}."
        raise AisquareError("unknown_agent", message, name)
    return AGENTS[name]
