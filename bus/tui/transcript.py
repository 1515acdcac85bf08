"""Loads the end of a Claude Code transcript, redacted and shortened for the terminal board."""

import os
import stat
from collections.abc import Iterator

from memory.core import intake, text
from memory.core.errors import AisquareError
from memory.transcripts.readers import rows
from memory.transcripts.readers.claude_code import ShownTurn, shown_turns

TAIL_BYTES = 16 << 20
TURNS_SHOWN = 300
CHARS_SHOWN = {"user": 4_000, "agent": 4_000, "hook": 2_000}
BRIEF_CHARS = 300


def read(path: str) -> tuple[list[ShownTurn], bool]:
    """Return the newest turns, oldest first, and whether earlier ones are left out."""
    newest_first, is_cut = _tail(path)
    turns: list[ShownTurn] = []
    for row in newest_first:
        if len(turns) > TURNS_SHOWN:
            break
        turns[:0] = [turn for turn in shown_turns(row) if turn.said.strip()]
    shown = [
        ShownTurn(voice, intake.excerpt(said, CHARS_SHOWN.get(voice, BRIEF_CHARS)))
        for voice, said in turns[-TURNS_SHOWN:]
    ]
    return shown, is_cut or len(turns) > TURNS_SHOWN


def _tail(path: str) -> tuple[Iterator[rows.Row], bool]:
    shown = text.one_line(path)
    try:
        # The path came in a hook's payload, and opening a pipe or a device may block.
        if not (os.path.isabs(path) and stat.S_ISREG(os.stat(path).st_mode)):
            raise AisquareError("invalid_file", f"{shown} is not a transcript file.")
        return rows.tail(path, TAIL_BYTES)
    except FileNotFoundError:
        message = f"{shown} is not there. The client writes it at the first prompt, and in time "
        raise AisquareError("file_not_found", message + "deletes it.") from None
    except (OSError, ValueError) as problem:
        raise AisquareError("io_error", f"Cannot read {shown}: {problem}.") from None
