"""What is kept of a turn's text: only what its speaker said, redacted and cut."""

import re

from memory import intake
from memory.core import framing, text
from memory.models.transcripts import Voice

KEPT_CHARS = {Voice.USER: 8_000, Voice.AGENT: 3_000, Voice.COMMAND: 500, Voice.EDIT: 500}
ERROR_CHARS = 300
SCANNED_CHARS = 200_000
OUTPUT_CHARS = 8_000

# Blocks that a client puts among a user's words. One that is never closed runs to the end.
_CLIENT_TAGS = (
    r"aisquare-[a-z]{1,20}|hook_(?:context|prompt)|system[-_](?:reminder|notification)"
    r"|task-notification|(?:local-)?command-[a-z]{1,20}|bash-(?:input|stdout|stderr)"
    r"|ide_[a-z_]{1,20}|(?:session|environment)_context|user_(?:instructions|shell_command|info)"
    r"|turn_aborted|subagent_notification|teammate-message|state_snapshot|current_datetime"
    r"|user-prompt-submit-hook|attached_files|skill(?:-context)?"
)
_OPENING = re.compile(rf"(?:<|&lt;)({_CLIENT_TAGS})(?=[>\s]|&gt;)")
_OUR_OPENING = re.compile(rf"(?:<|&lt;)({framing.MEMORY_TAG}|{framing.TEAM_TAG})(?=>|&gt;)")
_CLIENT_OPENINGS = (
    *("[Request interrupted by user", "Stop hook feedback:", "# AGENTS.md instructions for"),
    *("This session is being continued from a previous", "Caveat: The messages below were"),
    "System: Please continue.",
)
_ATTACHED = "--- Content from referenced files ---"
_AFTER_IDE_CONTEXT = "## My request for Codex:"
_OUR_COMMAND = re.compile(r"(?:^|[;&|(\n])\s{0,8}(?:\S{0,200}/)?(?:aisquare|asq)(?:\s|$)")
_TELLING = re.compile(
    r"error|fail|fatal|not found|no such|no module|cannot|denied|unknown|missing|invalid", re.I
)


def kept(voice: Voice, said: str) -> str:
    """Empty if none of it is the speaker's own."""
    said = said[:SCANNED_CHARS]
    if voice == Voice.USER:
        said = _without(_OPENING, said).partition(_ATTACHED)[0].split(_AFTER_IDE_CONTEXT)[-1]
        said = "" if said.lstrip().startswith(_CLIENT_OPENINGS) else said
    elif voice == Voice.COMMAND and _OUR_COMMAND.search(said[: KEPT_CHARS[voice]]):
        # What it saved is an entry already, and what it printed is ours.
        return ""
    else:
        said = without_ours(said)
    return intake.excerpt(said.strip(), KEPT_CHARS[voice])


def without_ours(said: str) -> str:
    return _without(_OUR_OPENING, said)


def error_of(output: str) -> str:
    """The lines that say what went wrong, or else the last ones. Redacted before any is chosen."""
    output = without_ours(output)
    if len(output) > OUTPUT_CHARS:
        # Whole lines only, so that no cut leaves part of a secret unrecognised.
        start, end = output[: OUTPUT_CHARS // 2], output[-OUTPUT_CHARS // 2 :]
        output = start.rpartition("\n")[0] + "\n" + end.partition("\n")[2]
    lines = [line for line in intake.excerpt(output, OUTPUT_CHARS).split("\n") if line.strip()]
    telling = [line for line in lines if _TELLING.search(line)]
    chosen = dict.fromkeys([telling[0], telling[-1]] if telling else lines[-2:])
    return text.shorten(" | ".join(map(text.one_line, chosen)), ERROR_CHARS)


def _without(opening: re.Pattern[str], said: str) -> str:
    parts, position = [], 0
    while found := opening.search(said, position):
        parts.append(said[position : found.start()])
        closing = f"</{found[1]}>" if found[0][0] == "<" else f"&lt;/{found[1]}&gt;"
        end = said.find(closing, found.end())
        position = len(said) if end < 0 else end + len(closing)
    return "".join([*parts, said[position:]])
