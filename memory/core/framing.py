"""The frame around what a session is told, and the quoting that keeps stored text inside it."""

import re

from memory.core import text

MEMORY_TAG = "aisquare-context"
TEAM_TAG = "aisquare-team"

# Our own tags, and those in which clients wrap text that the model is meant to obey.
_TRUSTED_TAG = re.compile(
    r"[<＜](?=[\s/\\|]{0,16}(?:aisquare|system[-_>\s]|task-notification|hook_context|user[-_>]"
    r"|assistant>|human>|im_start|im_end|function_|antml|instructions))",
    re.IGNORECASE,
)
_OPENING = re.compile(rf"(?:<|&lt;)({MEMORY_TAG}|{TEAM_TAG}|hook_context)(>|&gt;)")


def frame(tag: str, lines: list[str]) -> str:
    return "\n".join([f"<{tag}>", *lines, f"</{tag}>"])


def defuse(said: str) -> str:
    """Text in which nothing opens or closes a tag that a model trusts."""
    return _TRUSTED_TAG.sub("‹", said)


def inline(stored: str, max_bytes: int = 200) -> str:
    """Stored text as part of one of our lines."""
    return text.shorten(defuse(text.one_line(stored[: max_bytes * 4])), max_bytes)


def stale_marks(reason: str, moved_to: str = "") -> list[str]:
    """For the signature of an entry. The reason holds paths, which anyone may have chosen."""
    if reason:
        return [f"stale: {inline(reason, 160)}"]
    return [f"its code is now in {inline(moved_to, 160)}"] if moved_to else []


def quote(stored: str, max_bytes: int) -> str:
    """Stored text whose later lines are marked, so that none can pass for ours or the user's."""
    defused = defuse(text.clean(stored[: max_bytes * 2]))
    return text.shorten(defused.replace("\n", "\n  > "), max_bytes)


def strip_injected(prompt: str) -> str:
    """A prompt without the blocks that we, or a client for us, put into it."""
    kept, position, unclosed = [], 0, set()
    for opening in _OPENING.finditer(prompt):
        closing = f"</{opening[1]}>" if opening[2] == ">" else f"&lt;/{opening[1]}&gt;"
        if opening.start() < position or closing in unclosed:
            continue
        end = prompt.find(closing, opening.end())
        if end < 0:
            unclosed.add(closing)
            continue
        kept.append(prompt[position : opening.start()])
        position = end + len(closing)
    return "".join([*kept, prompt[position:]]).strip()
