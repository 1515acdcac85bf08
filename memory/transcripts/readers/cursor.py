"""Reads Cursor's agent transcripts: one JSON Lines file for each session."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from memory.transcripts import clientpaths
from memory.transcripts.models import TurnKind
from memory.transcripts.readers.base import RawSession, RawTurn, Reader, turns_of_tool_call
from memory.transcripts.readers.rows import Row, latest_rows, string, table, tables, words

if TYPE_CHECKING:
    from memory.transcripts.readers.streams import TranscriptFile

CHATS = "agent-transcripts"


class CursorReader(Reader):
    agent = "cursor"

    def usual_files(self, folders: list[Path]) -> Iterable[Path]:
        return chain(
            *(clientpaths.cursor().glob(f"*/{CHATS}/{n}") for n in ("*.jsonl", "*/*.jsonl"))
        )

    def recognises(self, source: TranscriptFile) -> bool:
        return any("role" in row and table(row, "message") for row in source.first_rows)

    def sessions(self, source: TranscriptFile) -> Iterator[RawSession]:
        if source.path.parent.name != "subagents":
            yield RawSession(source.path.stem, _turns(source), source.stamp, folder=_folder(source))


def closing_words(path: str) -> str:
    """Return the agent's last message since the last prompt."""
    for row in latest_rows(path):
        for turn in _turns_in(row):
            if turn.voice in (TurnKind.USER, TurnKind.AGENT) and turn.text.strip():
                return turn.text if turn.voice == TurnKind.AGENT else ""
    return ""


def _turns(source: TranscriptFile) -> Iterator[RawTurn]:
    for row in source.rows():
        yield from _turns_in(row)


def _turns_in(row: Row) -> Iterator[RawTurn]:
    """Yield a row's turns. The file has no times, and no results of tools."""
    content = table(row, "message").get("content")
    if row.get("role") == "user":
        before, opened, query = words(content).partition("<user_query>")
        yield RawTurn(TurnKind.USER, query.rsplit("</user_query>", 1)[0] if opened else before)
    elif row.get("role") == "assistant":
        yield RawTurn(TurnKind.AGENT, words(content).replace("[REDACTED]", ""))
        for block in tables(content):
            given = table(block, "input") or {"patch": string(block, "input")}
            yield from turns_of_tool_call(string(block, "name"), given, None)


def _folder(source: TranscriptFile) -> str:
    """Return the session's folder, which is known only by a slug. If two fit, return ""."""
    slug = next((p.parent.name for p in source.path.parents if p.name == CHATS), "")
    slug = _slug(slug)
    if not slug:
        return ""
    found = set(_folders_below(Path(source.path.anchor), slug))
    found = found or {folder for folder in source.folders if _slug(str(folder)) == slug}
    real = {os.path.realpath(folder) for folder in found}
    return real.pop() if len(real) == 1 else ""


def _folders_below(parent: Path, slug: str) -> Iterator[Path]:
    with suppress(OSError):
        for name in os.listdir(parent):
            start = _slug(name)
            if start == slug and (parent / name).is_dir():
                yield parent / name
            elif start and slug.startswith(f"{start}-"):
                yield from _folders_below(parent / name, slug[len(start) + 1 :])


def _slug(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-")
