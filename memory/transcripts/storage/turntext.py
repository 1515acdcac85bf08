"""Prepares a turn's text for storage: only its speaker's own words, redacted and shortened."""

import re

from memory.core import frames, intake, text
from memory.core.parsers.prompts import typed_text
from memory.transcripts.models import TurnKind

KEPT_CHARS = {
    TurnKind.USER: 8_000,
    TurnKind.AGENT: 6_000,
    TurnKind.COMMAND: 500,
    TurnKind.EDIT: 500,
    TurnKind.PLAN: 12_000,
    TurnKind.TODO: 6_000,
    TurnKind.SUMMARY: 12_000,
    TurnKind.COMMIT: 6_000,
}
# These end with what is left to do, so a long one loses its middle.
ENDING_MATTERS = (TurnKind.AGENT, TurnKind.SUMMARY)
ERROR_CHARS = 300
SCANNED_CHARS = 200_000
OUTPUT_CHARS = 8_000

_OUR_OPENING = re.compile(rf"(?:<|&lt;)({frames.MEMORY_TAG}|{frames.TEAM_TAG})(?=>|&gt;)")
_OUR_COMMAND = re.compile(r"(?:^|[;&|(\n])\s{0,8}(?:\S{0,200}/)?(?:aisquare|asq)(?:\s|$)")
_TELLING = re.compile(
    r"error|fail|fatal|not found|no such|no module|cannot|denied|unknown|missing|invalid", re.I
)


def kept(voice: TurnKind, said: str) -> str:
    """Return what is stored of a turn: empty if none of it is the speaker's own."""
    most = KEPT_CHARS[voice]
    if voice == TurnKind.COMMAND and _OUR_COMMAND.search(said[:most]):
        # What it saved is an entry already, and what it printed is ours.
        return ""
    said = (
        typed_text(said) if voice == TurnKind.USER else without_ours(said[:SCANNED_CHARS]).strip()
    )
    if voice not in ENDING_MATTERS or len(said) <= most:
        return intake.excerpt(said, most)
    # Redacted whole, so that no cut leaves part of a secret unrecognised.
    said = intake.excerpt(said, SCANNED_CHARS)
    if len(said) <= most:
        return said
    return f"{said[: most // 2]}{text.ELLIPSIS}\n{text.ELLIPSIS}{said[-most // 2 :]}"


def without_ours(said: str) -> str:
    """Remove the blocks that we sent. One that is never closed runs to the end."""
    parts, position = [], 0
    while found := _OUR_OPENING.search(said, position):
        parts.append(said[position : found.start()])
        closing = f"</{found[1]}>" if found[0][0] == "<" else f"&lt;/{found[1]}&gt;"
        end = said.find(closing, found.end())
        position = len(said) if end < 0 else end + len(closing)
    return "".join([*parts, said[position:]])


def error_of(output: str) -> str:
    """Return the lines that say what went wrong, or else the last ones. They are redacted first."""
    output = without_ours(output)
    if len(output) > OUTPUT_CHARS:
        # Whole lines only, so that no cut leaves part of a secret unrecognised.
        start, end = output[: OUTPUT_CHARS // 2], output[-OUTPUT_CHARS // 2 :]
        output = start.rpartition("\n")[0] + "\n" + end.partition("\n")[2]
    lines = [line for line in intake.excerpt(output, OUTPUT_CHARS).split("\n") if line.strip()]
    telling = [line for line in lines if _TELLING.search(line)]
    chosen = dict.fromkeys([telling[0], telling[-1]] if telling else lines[-2:])
    return text.shorten(" | ".join(map(text.one_line, chosen)), ERROR_CHARS)
