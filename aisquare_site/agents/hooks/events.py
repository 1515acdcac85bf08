"""The names of the hooks, and `HookEvent`, the client-neutral form of a hook's payload."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from memory.core.parsers import powershell
from memory.playbook.markers import MarkerComment

SESSION_START = "session-start"
PROMPT = "user-prompt-submit"
STOP = "stop"
NOTIFICATION = "notification"
SESSION_END = "session-end"
BEFORE_TOOL = "pre-tool-use"
AFTER_TOOL = "post-tool-use"
SUBAGENT_START = "subagent-start"
# The background hook that wakes an idle session.
WAIT = "wait"
AROUND_TOOL = (BEFORE_TOOL, AFTER_TOOL)
NAMES = (SESSION_START, PROMPT, STOP, NOTIFICATION, SESSION_END, *AROUND_TOOL, SUBAGENT_START, WAIT)
# Git's hook. It is not in NAMES, which are those of the agents.
COMMIT = "post-commit"
LONGEST_WAIT_S = 86_400
SH, POWERSHELL = "sh", "powershell"


class ToolDenial(str):
    """A hook's answer that blocks the tool call. Its text is the reason, for the model."""


@dataclass(frozen=True)
class HookEvent:
    """What a client reported to a hook, in fields that are the same for every client."""

    name: str
    agent: str
    session_id: str = ""
    folder: Path | None = None
    # Where the client was launched. Unlike `folder`, it does not follow the agent's `cd`.
    launch_folder: Path | None = None
    transcript_path: str = ""
    client_pid: int | None = None
    # Why the session starts (startup, resume, clear, compact) or ends (clear, other).
    cause: str = ""
    # What the user typed; empty if the client generated the prompt.
    prompt: str = ""
    # A program gave the prompt, as with `claude -p` or `codex exec`.
    scripted: bool = False
    # What the user answered to the agent's questions, in a tool call.
    answers: tuple[str, ...] = ()
    # The agent's last message of the turn, at a stop.
    closing_words: str = ""
    # For a notification: whether it asks for a person or only reports idleness, and its text.
    needs_person: bool = False
    is_idle: bool = False
    message: str = ""
    # A person is at the client, which therefore stays open between turns.
    attended: bool = False
    in_subagent: bool = False
    # At a start: the client sends a first prompt meanwhile, and may drop this hook's answer.
    races_prompt: bool = False
    # The client may drop its briefing unnoticed, so the next prompt or tool call has it again.
    briefs_twice: bool = False
    # The files that a tool call changes, or the shell command that it runs.
    files: tuple[Path, ...] = ()
    command: str = ""
    # SH or POWERSHELL, if the tool runs only one. Most run whichever shell the user has.
    shell: str = ""
    # The files that it only reads.
    reads: tuple[Path, ...] = ()
    # Code comments, added by an edit, that mark a rule as helpful or harmful.
    comments: tuple[MarkerComment, ...] = ()
    # None where the client does not say, or the command has not finished.
    succeeded: bool | None = None
    # The client's own name for the event, which its output may have to repeat.
    client_event: str = ""
    # The event's original time, if it is being replayed because the store was locked.
    deferred_at: datetime | None = None

    @property
    def in_powershell(self) -> bool:
        if self.shell or not self.command:
            return self.shell == POWERSHELL
        return powershell.is_likely(self.command)
