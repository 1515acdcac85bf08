"""Read the end of a Claude Code transcript, as a conversation.

The path came in a hook's payload, so it may name anything. Only rows of a known shape are shown.
"""

import json
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from memory.core import intake, text, textfiles
from memory.core.errors import AisquareError

TAIL_BYTES = 16 << 20
TURNS_SHOWN = 300
CHARS_SHOWN = {"user": 4_000, "agent": 4_000, "hook": 2_000}
BRIEF_CHARS = 300
CLIENT_WRITTEN = ("<command-name>", "<command-message>", "<local-command-", "<task-notification>")
TELLING_INPUTS = ("command", "file_path", "pattern", "url", "query", "description")

Voice = Literal["user", "agent", "hook", "tool", "result", "error", "client"]


@dataclass(frozen=True)
class Turn:
    voice: Voice
    said: str


def read(path: str) -> tuple[list[Turn], bool]:
    """The newest turns, oldest first and without secrets, and whether earlier ones are left out."""
    data, is_cut = _tail(path)
    turns: list[Turn] = []
    for line in reversed(data.split(b"\n")):
        if len(turns) > TURNS_SHOWN:
            break
        turns[:0] = [turn for turn in turns_in(line) if turn.said.strip()]
    shown = [
        Turn(turn.voice, intake.excerpt(turn.said, CHARS_SHOWN.get(turn.voice, BRIEF_CHARS)))
        for turn in turns[-TURNS_SHOWN:]
    ]
    return shown, is_cut or len(turns) > TURNS_SHOWN


def turns_in(line: bytes) -> Iterator[Turn]:
    try:
        row = _table(json.loads(textfiles.decode_lossy(line), strict=False))
    except (ValueError, RecursionError):
        return
    kind, attachment = row.get("type"), _table(row.get("attachment"))
    if row.get("isSidechain") or row.get("isMeta") or row.get("isCompactSummary"):
        return
    if kind == "system" and row.get("subtype") == "compact_boundary":
        yield Turn("client", "The conversation was compacted.")
    elif kind == "attachment" and attachment.get("type") == "hook_additional_context":
        yield Turn("hook", _words(attachment.get("content")))
    elif kind in ("user", "assistant"):
        content = _table(row.get("message")).get("content")
        for block in content if isinstance(content, list) else [{"type": "text", "text": content}]:
            yield from _block(_table(block), row)


def _block(block: dict[str, Any], row: dict[str, Any]) -> Iterator[Turn]:
    kind = block.get("type")
    if kind == "tool_use":
        given = _table(block.get("input"))
        telling = [given.get(key) for key in TELLING_INPUTS] + list(given.values())
        main = next((value for value in telling if isinstance(value, str)), "")
        yield Turn("tool", f"{_words(block.get('name'))} {main}")
    elif kind == "tool_result":
        yield Turn("error" if block.get("is_error") else "result", _words(block.get("content")))
    elif kind == "text":
        said = _words(block.get("text"))
        if row["type"] == "assistant":
            yield Turn("agent", said)
        elif row.get("promptSource") == "system" or said.lstrip().startswith(CLIENT_WRITTEN):
            yield Turn("client", said)
        else:
            yield Turn("user", said)


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _words(content: Any) -> str:
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(said for said in texts if isinstance(said, str))


def _tail(path: str) -> tuple[bytes, bool]:
    shown = text.one_line(path)
    try:
        # Opening a pipe or a device may block, or do something.
        if not (os.path.isabs(path) and stat.S_ISREG(os.stat(path).st_mode)):
            raise AisquareError("invalid_file", f"{shown} is not a transcript file.")
        with open(path, "rb") as file:
            start = file.seek(max(os.fstat(file.fileno()).st_size - TAIL_BYTES, 0))
            return file.read(TAIL_BYTES), start > 0
    except FileNotFoundError:
        message = f"{shown} is not there. The client writes it at the first prompt, and in time "
        raise AisquareError("file_not_found", message + "deletes it.") from None
    except (OSError, ValueError) as problem:
        raise AisquareError("io_error", f"Cannot read {shown}: {problem}.") from None
