"""Describes how each client is started for a team, and what its dialogs look like."""

import re
import shutil
from dataclasses import dataclass

from memory.core import caller, intake
from memory.core.errors import AisquareError

_QUESTION = re.compile(r"(?:Trust this|Do you trust) [^?\n]{1,60}\?|Hooks need review")
_KEYS = re.compile(r"enter to (?:confirm|continue|select)", re.IGNORECASE)


@dataclass(frozen=True)
class TeamClient:
    """A client's command line. None of these arguments changes what it is permitted to do."""

    name: str
    title: str
    words: tuple[str, ...]
    # The argument before a first prompt.
    prompt_flag: str = "--"
    # It fires no hook before its first prompt.
    needs_prompt: bool = False
    # Set for a client that no hook can wake. It is started again, with its session and a prompt.
    resume_flag: str = ""

    def require_installed(self) -> None:
        if not shutil.which(self.words[0], path=caller.current().env.get("PATH", "")):
            message = (
                f"{self.title} is needed, and `{self.words[0]}` is not on PATH. "
                "Install it, or choose another client with --agent ROLE=NAME."
            )
            raise AisquareError("not_found", message, self.name)


CLIENTS = {
    client.name: client
    for client in (
        TeamClient("claude-code", "Claude Code", ("claude",)),
        # Sessions in its shared server would all have the first one's role.
        TeamClient("codex", "Codex", ("codex", "--no-daemon"), needs_prompt=True),
        TeamClient("gemini", "Gemini CLI", ("gemini",), "-i", resume_flag="--resume"),
    )
}
DEFAULT = "claude-code"
ALIASES = {"claude": "claude-code", "gemini-cli": "gemini"}


def named(typed: str) -> str:
    return intake.choice(ALIASES.get(typed.strip().lower(), typed), "client for a team", CLIENTS)


def dialog_on(screen: str) -> str:
    """Return the question that a client asks before any hook runs, or ""."""
    found = _QUESTION.search(screen)
    if found:
        return found[0]
    return "a dialog" if _KEYS.search(screen) else ""
