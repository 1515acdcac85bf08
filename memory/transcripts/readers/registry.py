"""Lists the readers, and picks the one for a file."""

from memory.transcripts.readers import (
    aider,
    chatgpt,
    claude_code,
    codex,
    copilot,
    cursor,
    gemini,
    opencode,
)
from memory.transcripts.readers.base import Reader
from memory.transcripts.readers.streams import TranscriptFile

# Whole documents come first: looking for rows in one would read it to its end.
READERS: tuple[Reader, ...] = (
    chatgpt.ChatGPTReader(),
    opencode.KiloReader(),
    opencode.OpencodeReader(),
    gemini.GeminiReader(),
    codex.CodexReader(),
    copilot.VSCodeReader(),
    copilot.CopilotReader(),
    claude_code.ClaudeCodeReader(),
    cursor.CursorReader(),
    aider.AiderReader(),
)


def recognise(source: TranscriptFile) -> Reader | None:
    return next((reader for reader in READERS if reader.recognises(source)), None)


def of_agent(agent: str) -> Reader | None:
    return next((reader for reader in READERS if reader.agent == agent), None)
