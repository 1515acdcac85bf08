"""Describes who is acting: a user, through a surface, perhaps as an agent's session."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from django.db import models

from memory.access import viewers
from memory.access.viewers import HOST_ID
from memory.core import caller, intake, limits, text
from memory.core.errors import AisquareError

# What each client leaves in the environment of the commands that its model runs.
SESSION_VARIABLES = {
    "AISQUARE_SESSION": "agent",
    "CODEX_THREAD_ID": "codex",
    "CLAUDE_CODE_SESSION_ID": "claude-code",
    "COPILOT_AGENT_SESSION_ID": "copilot",
    "CURSOR_CONVERSATION_ID": "cursor",
    "ANTIGRAVITY_CONVERSATION_ID": "antigravity",
}
AGENT_MARKERS = {
    "GEMINI_CLI": "gemini",
    # Kilo sets OPENCODE too.
    "KILO_PID": "kilo",
    "OPENCODE": "opencode",
    "CURSOR_AGENT": "cursor",
    "COPILOT_CLI": "copilot",
    "CLAUDECODE": "claude-code",
    "COPILOT_AGENT": "vscode",
}
NOT_AGENTS = ("user", "person", "human", "owner", "aisquare")


class ActorKind(models.TextChoices):
    PERSON = "person"
    AGENT = "agent"
    REMOTE = "remote"
    SYSTEM = "system"
    # Whoever wrote what a connector brought in.
    OUTSIDE = "outside"


@dataclass(frozen=True)
class Actor:
    """Whoever performs an operation. Every service that writes takes one."""

    kind: str = ActorKind.PERSON
    surface: str = "cli"
    agent: str = ""
    session_id: str = ""
    role: str = ""
    user_id: int = HOST_ID
    # The name that it was given, under which its personal history is kept.
    label: str = ""
    # The username of a person on a team server. It is empty for the store's own user.
    user_name: str = ""
    # The user's sentence on which it acts, once `entries.quotes` has found it in their prompts.
    quote: str = ""

    @property
    def is_person(self) -> bool:
        return self.kind == ActorKind.PERSON

    @property
    def has_users_word(self) -> bool:
        return self.is_person or bool(self.quote)

    @property
    def name(self) -> str:
        """Return the name with which this actor's writes are signed."""
        if self.kind == ActorKind.SYSTEM:
            return "aisquare"
        if self.is_person:
            return self.user_name or "user"
        return f"{self.agent or self.kind} {self.role}".strip()

    def as_agent(self, name: str) -> "Actor":
        """Return a person's actor as the named agent, which has fewer rights.

        Others are unchanged.
        """
        name = intake.line(name[: limits.TITLE_CHARS], "agent")[: limits.NAME_CHARS].lower()
        if text.folded(name).partition(" ")[0] in NOT_AGENTS:
            message = f"An agent cannot be called {name!r}. Give its own name, such as codex."
            raise AisquareError("invalid_value", message, name)
        return replace(self, kind=ActorKind.AGENT, agent=name) if name and self.is_person else self

    def require_person(self, operation: str) -> None:
        """Refuse any actor but a person. `operation` completes "Only a person can"."""
        if not self.is_person:
            message = f"Only a person can {operation}. Ask the user to do it in their own terminal."
            raise AisquareError("not_allowed", message)

    def require_users_word(self, operation: str) -> None:
        """Refuse unless the actor is a person, or quotes what the user typed."""
        if not self.has_users_word:
            fix = "If they asked for it, add --quote with their words."
            raise AisquareError("not_allowed", f"Only the user can {operation}. {fix}")


JOB = Actor(ActorKind.SYSTEM, "job")


def own_session(name: str) -> str:
    """Return a session's name. On a team server it ends in its user's, so that none clash."""
    viewer = viewers.current()
    return f"{name}~{viewer.name}" if viewer and not viewer.is_host else name


def from_environment() -> Actor:
    """Return the actor that runs this command, as the caller's environment shows it."""
    env = caller.current().env
    found = _by_markers(env)
    named = Actor().as_agent(env.get("AISQUARE_AGENT", ""))
    return replace(named, session_id=found.session_id) if named.agent else found


def _by_markers(env: Mapping[str, str]) -> Actor:
    for variable, agent in SESSION_VARIABLES.items():
        if session_id := text.one_line(env.get(variable, "")[:255]):
            return Actor(ActorKind.AGENT, agent=agent, session_id=session_id, label=given_name())
    for variable, agent in AGENT_MARKERS.items():
        if env.get(variable):
            return Actor(ActorKind.AGENT, agent=agent, label=given_name())
    return Actor(label=given_name())


def given_name() -> str:
    """Return the name that AISQUARE_NAME gives the caller, if any."""
    return text.one_line(caller.current().env.get("AISQUARE_NAME", "")[: limits.NAME_CHARS])
