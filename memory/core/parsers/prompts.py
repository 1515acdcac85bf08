"""Extracts what a person typed from all that a client reports as a prompt."""

import re

# A message that starts like this comes wholly from the client or from another agent.
_NOT_TYPED = re.compile(
    r"<(?:agent-message|cross-session-message|teammate-message|task-notification"
    r"|subagent_notification|scheduled-task|channel source=)(?![\w-])"
    r"|\[(?:SYSTEM NOTIFICATION|Request interrupted by user)"
    r"|Another Claude session sent a message|Stop hook feedback:|System: Please continue\."
    r"|This session is being continued from a previous|Caveat: The messages below were"
    r"|Another language model started to solve this problem|Base directory for this skill:"
    r"|# AGENTS\.md instructions for"
)
# Blocks that we, or a client, put among a person's words.
_TAGS = (
    r"aisquare-[a-z]{1,20}|hook_(?:context|prompt)|system[-_](?:reminder|notification)"
    r"|task-notification|(?:agent|cross-session|teammate)-message|subagent_notification"
    r"|local-command-[a-z]{1,20}|command-(?:name|message|args|contents)"
    r"|bash-(?:input|stdout|stderr)|ide_[a-z_]{1,20}|(?:session|environment)_context"
    r"|user_(?:instructions|shell_command|info)|turn_aborted|state_snapshot|current_datetime"
    r"|user-prompt-submit-hook|attached_files|skill(?:-context)?"
)
_OPENING = re.compile(rf"(?:<|&lt;)({_TAGS})(?=[>\s]|&gt;)")
_COMMAND_TAGS = ("<command-name>", "<command-message>")
# Gemini CLI appends the files that a prompt names with @.
_ATTACHED = "--- Content from referenced files ---"
# Codex's editor extension lists the open tabs and the selection first.
_AFTER_IDE_HEADER = "## My request for Codex:"


def typed_text(raw: str) -> str:
    """Return the words that a person typed, or "" for a client's or another agent's message.

    A slash command comes back as it was typed: `/review the login form`.
    """
    raw = raw.strip()
    if _NOT_TYPED.match(raw):
        return ""
    if raw.startswith(_COMMAND_TAGS) and (arguments := _inside(raw, "command-args")):
        return f"{_inside(raw, 'command-name')} {_without_blocks(arguments)}".strip()
    typed = _without_blocks(raw).partition(_ATTACHED)[0].rpartition(_AFTER_IDE_HEADER)[2].strip()
    return "" if _NOT_TYPED.match(typed) else typed


def _inside(raw: str, tag: str) -> str:
    return raw.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _without_blocks(raw: str) -> str:
    """Remove each block. An unclosed tag that starts a line was cut short; others are mentions."""
    kept, position, unclosed = [], 0, set()
    for found in _OPENING.finditer(raw):
        if found.start() < position:
            continue
        closing = f"</{found[1]}>" if found[0][0] == "<" else f"&lt;/{found[1]}&gt;"
        end = -1 if closing in unclosed else raw.find(closing, found.end())
        if end >= 0:
            kept.append(raw[position : found.start()])
            position = end + len(closing)
        elif found.start() == position or raw[found.start() - 1] == "\n":
            return "".join([*kept, raw[position : found.start()]])
        else:
            unclosed.add(closing)
    return "".join([*kept, raw[position:]])
